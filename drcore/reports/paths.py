"""Where pages lie inside the home folder. No name holds patient data."""

INDEX = "reports/index.html"


def report_path(reference: str, version: int) -> str:
    # Some 900 folders, so that none grows too large to list.
    return f"reports/{reference[:2]}/{reference}-v{version}.html"
