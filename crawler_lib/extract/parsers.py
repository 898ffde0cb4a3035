"""The names in the column `parser`, which say how a text was made: `quick-markdown/2`, `css:main .post/2`."""

from typing import NamedTuple

QUICK, CSS = "quick", "css"
_MARKDOWN = "-markdown"
MARKDOWN_NAME = f"^[a-z]+{_MARKDOWN}"  # a regular expression


class Parser(NamedTuple):
    extractor: str
    markdown: bool
    selector: str = ""  # of a site rule

    @staticmethod
    def of_settings(extractor: str, text_format: str) -> "Parser":
        return Parser(extractor, markdown=text_format == "markdown")

    @staticmethod
    def named(name: str) -> "Parser":
        """The parser of a stored name, whatever its version was."""
        kind, _, selector = name.rpartition("/")[0].partition(":")
        return Parser(kind.removesuffix(_MARKDOWN), kind.endswith(_MARKDOWN), selector)

    def name(self, version: str) -> str:
        return f"{self.extractor}{_MARKDOWN * self.markdown}{':' * bool(self.selector)}{self.selector}/{version}"


class Extraction(NamedTuple):
    parser: str
    text: str | None
    kept_share: float | None  # of the visible text. None if there is none.
