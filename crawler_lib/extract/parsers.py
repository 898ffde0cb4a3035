"""The names in the column `parser`, which say how a text was made: `quick-markdown/2`, `css:main .post/2`."""

from typing import NamedTuple

QUICK, CSS = "quick", "css"
_MARKDOWN = "-markdown"
_LINKS = "-links"
MARKDOWN_NAME = f"^[a-z]+{_MARKDOWN}"  # a regular expression


class Parser(NamedTuple):
    extractor: str
    markdown: bool
    selector: str = ""  # of a site rule
    keeps_links: bool = False

    @staticmethod
    def of_settings(extractor: str, text_format: str) -> "Parser":
        return Parser(extractor, markdown=text_format == "markdown")

    @staticmethod
    def named(name: str) -> "Parser":
        """The parser of a stored name, whatever its version was."""
        kind, _, selector = name.rpartition("/")[0].partition(":")
        return Parser(kind.partition("-")[0], _MARKDOWN in kind, selector, kind.endswith(_LINKS))

    def name(self, version: str) -> str:
        kind = self.extractor + (_MARKDOWN if self.markdown else "") + (_LINKS if self.keeps_links else "")
        return f"{kind}:{self.selector}/{version}" if self.selector else f"{kind}/{version}"


class Extraction(NamedTuple):
    parser: str
    text: str | None
    kept_share: float | None  # of the visible text. None if there is none.
