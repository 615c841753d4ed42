"""An evaluation's figures, for the terminal."""

from typing import Any

from drscreen.terminal import counted


def print_summary(title: str, results: Any) -> None:
    outcomes = ", ".join(f"{count:,} {name}" for name, count in results["outcomes"].items())
    files, patients = (
        counted(results["photographs"], "file"),
        counted(results["patients"], "patient"),
    )
    print(f"{title}: {files} of {patients} ({outcomes})")
    if results.get("trained_on"):
        print(f"  It trained on {results['trained_on']:,} of them, so these figures flatter it.")
    _print_figures(results)
    if oedema := results.get("oedema"):
        print(f"  {counted(oedema['count'], 'oedema label')}, {oedema['with_oedema']:,} with it")
        _print_figures(oedema)
    if visits := results.get("visits"):
        print(f"  {counted(visits['count'], 'two-eye visit')}, {visits['referable']:,} referable")
        _print_figures(visits)


def _print_figures(results: Any) -> None:
    for name, (low, high) in results["intervals"].items():
        if results[name] is not None:
            interval = f"  (95%: {low:.3f} to {high:.3f})" if low is not None else ""
            print(f"  {name.replace('_', ' '):<26}{results[name]:.3f}{interval}")
