"""A page's main text."""

from selectolax.lexbor import LexborHTMLParser

from crawler_lib.settings.model import Settings


def extract_text(html: str) -> str | None:
    data = html.encode("utf-8", "replace")
    return main_text(LexborHTMLParser(data), data, Settings())


def main_text(tree: LexborHTMLParser, html: bytes, settings: Settings) -> str | None:
    import trafilatura

    return trafilatura.extract(html.decode()) or None


def parser_name(settings: Settings) -> str:
    return "trafilatura"
