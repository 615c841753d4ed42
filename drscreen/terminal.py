"""Progress bars and plain text for people."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[str, int, int | None], None]
_LINE_EVERY = 30  # seconds, when there is no terminal to draw on


@contextmanager
def progress() -> Iterator[Advance]:
    """Yields a function to tell the stage, how far it is, and its length if known."""
    if not sys.stderr.isatty():
        yield _Lines()
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        "{task.fields[unit]}",
    )
    console = Console(stderr=True)
    # Results that are piped elsewhere must not be drawn above the bar.
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:

        def advance(stage: str, done: int, total: int | None) -> None:
            if not bar.tasks or bar.tasks[0].description != stage:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(stage, total=total, completed=done, unit="left" if total else "")
            bar.update(bar.task_ids[0], completed=done, total=total)

        yield advance


class _Lines:
    def __init__(self) -> None:
        self.stage, self.done, self.printed = "", 0, 0.0

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        elapsed = time.monotonic() - self.printed
        if stage == self.stage:
            if elapsed < _LINE_EVERY:
                return
            line = f"{stage}: {done:,}"
            if total and done > self.done:
                minutes = (total - done) * elapsed / (done - self.done) / 60
                line += f" of {total:,}, about {minutes:.0f} min left"
            print(line, file=sys.stderr)
        self.stage, self.done, self.printed = stage, done, time.monotonic()


def plain(text: str) -> str:
    """A file's name could hold escape codes that a terminal would obey."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
