"""What a site rule's CSS selectors take from a page."""

from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler_lib.extract.blocks import Block
from crawler_lib.extract.html.images import image_of
from crawler_lib.extract.html.reading.walk import outline_of
from crawler_lib.extract.writers.plain import plain_text
from crawler_lib.records.rows import FieldValue
from crawler_lib.settings.sections import FieldRule
from crawler_lib.web.urls import normalize_url, resolve

MAX_VALUES_PER_FIELD = 100
MAX_VALUE_CHARACTERS = 10_000
_ADDRESSES = ("href", "src")


def outermost(tree: LexborHTMLParser, selector: str) -> Iterator[LexborNode]:
    """The matches in the page's order, without those inside another."""
    covered: set[int] = set()
    for node in tree.css(selector):
        if node.mem_id not in covered:
            covered.update(inner.mem_id for inner in node.traverse())
            yield node


def selected_blocks(tree: LexborHTMLParser, selector: str, base: str | None = None) -> list[Block]:
    outlines = (outline_of(node, base=base) for node in outermost(tree, selector))
    return [block for outline in outlines for block in outline.with_pictures([True] * len(outline.blocks))]


def field_values(tree: LexborHTMLParser, base: str, rules: Mapping[str, FieldRule]) -> list[FieldValue]:
    values = []
    for name, rule in rules.items():
        for node in list({node.mem_id: node for node in tree.css(rule.css)}.values())[:MAX_VALUES_PER_FIELD]:
            value, alt = image_of(node, base) if rule.image else (_value(node, rule.attribute, base), None)
            if value := (normalize_url(value) if value and rule.download else value):  # as `frontier` has it
                values.append(FieldValue(name, _tidy(value), alt and _tidy(alt)))
    return values


def _value(node: LexborNode, attribute: str | None, base: str) -> str | None:
    if not attribute:
        return " ".join(map(plain_text, outline_of(node).blocks)) or node.text().strip()
    value = node.attributes.get(attribute.lower())
    return (resolve(value, base) or value) if value and attribute.lower() in _ADDRESSES else value


def _tidy(value: str) -> str:
    return " ".join(value.split())[:MAX_VALUE_CHARACTERS]
