"""The words of a rendered part, for a mail's text alternative."""

from html.parser import HTMLParser

_BLOCKS = {"div", "p", "li", "tr", "h1", "h2"}


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines = [""]
        self._in_grid = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._in_grid |= ("class", "odds") in attrs  # a grid of numbers is noise as a line of text
        if tag == "h2":
            self.lines += ["\0", ""]
        if tag in _BLOCKS:
            self.lines.append("- " if tag == "li" else "")

    def handle_endtag(self, tag: str) -> None:
        self._in_grid &= tag != "table"
        if tag in _BLOCKS:
            self.lines.append("")
        elif tag in ("th", "td"):
            self.handle_data(": " if tag == "th" else " ")

    def handle_data(self, data: str) -> None:
        if not self._in_grid:
            self.lines[-1] += data


def as_text(markup: str) -> str:
    parser = _Words()
    parser.feed(markup)
    parser.close()
    # Whitespace is folded, so a line break in a patient's name cannot forge a line.
    lines = filter(None, (" ".join(line.split()) for line in parser.lines))
    return "\n".join(lines).replace("\0", "").strip()
