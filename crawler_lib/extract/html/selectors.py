"""What a site rule's CSS selectors take from a page."""

from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler_lib.extract.blocks import Block
from crawler_lib.extract.html.reading.walk import outline_of
from crawler_lib.extract.writers.plain import plain_text
from crawler_lib.records.rows import FieldValue
from crawler_lib.settings.sections import FieldRule
from crawler_lib.web.urls import normalize_url, resolve

MAX_VALUES_PER_FIELD = 100
MAX_VALUE_CHARACTERS = 10_000
_ADDRESSES = ("href", "src")
_LAZY_SOURCES = (
    "data-src",
    "data-lazy-src",
    "data-original",
    "data-original-src",
    "data-lazy",
    "data-lazyload",
    "data-echo",
)
_LAZY_SETS = ("data-srcset", "data-lazy-srcset")


def outermost(tree: LexborHTMLParser, selector: str) -> Iterator[LexborNode]:
    """The matches in the page's order, without those inside another."""
    covered: set[int] = set()
    for node in tree.css(selector):
        if node.mem_id not in covered:
            covered.update(inner.mem_id for inner in node.traverse())
            yield node


def selected_blocks(tree: LexborHTMLParser, selector: str) -> list[Block]:
    return [block for node in outermost(tree, selector) for block in outline_of(node).blocks]


def field_values(tree: LexborHTMLParser, base: str, rules: Mapping[str, FieldRule]) -> list[FieldValue]:
    values = []
    for name, rule in rules.items():
        for node in list({node.mem_id: node for node in tree.css(rule.css)}.values())[:MAX_VALUES_PER_FIELD]:
            value, alt = image_of(node, base) if rule.image else (_value(node, rule.attribute, base), None)
            if value := (normalize_url(value) if value and rule.download else value):  # as `frontier` has it
                values.append(FieldValue(name, _tidy(value), alt))
    return values


def _value(node: LexborNode, attribute: str | None, base: str) -> str | None:
    if not attribute:
        return " ".join(map(plain_text, outline_of(node).blocks)) or node.text().strip()
    value = node.attributes.get(attribute.lower())
    return (resolve(value, base) or value) if value and attribute.lower() in _ADDRESSES else value


def image_of(node: LexborNode, base: str) -> tuple[str | None, str | None]:
    """An image's URL and alt. `src` comes late, because a lazy image has a placeholder there."""
    image = node.css_first("img") or node
    attributes = image.attributes
    source = image.parent.css_first("source") if image.parent and image.parent.tag == "picture" else None
    of_source = source.attributes if source else {}
    hrefs = (
        *(attributes.get(name) for name in _LAZY_SOURCES),
        *(_first_of_set(one.get(name)) for one in (attributes, of_source) for name in _LAZY_SETS),
        attributes.get("src"),
        *(_first_of_set(one.get("srcset")) for one in (attributes, of_source)),
    )
    address = next(filter(None, (resolve(href, base) for href in hrefs if href)), None)
    return address, _tidy(attributes.get("alt") or "")


def _first_of_set(srcset: str | None) -> str | None:
    return next((word.rstrip(",") for word in (srcset or "").split()), None)


def _tidy(value: str) -> str:
    return " ".join(value.split())[:MAX_VALUE_CHARACTERS]
