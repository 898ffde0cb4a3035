"""Blocks as plain text: a line for each paragraph, list item and table row."""

from collections.abc import Iterable

from crawler_lib.extract.blocks import (
    ADDRESS_MARKS,
    CODE_SPAN,
    DISPLAY_SPAN,
    IMAGE,
    LINK,
    MATH_SPAN,
    QUOTE,
    STRUCK_SPAN,
    Block,
    BlockKind,
    Container,
)

_SPANS = ((CODE_SPAN, ""), (MATH_SPAN, "$"), (DISPLAY_SPAN, "$$"), (STRUCK_SPAN, "~~"), (LINK, ""), (IMAGE, ""))


def write_plain(blocks: Iterable[Block]) -> str:
    parts, opened = [], set[Container]()
    for block in blocks:
        text, first, rest = plain_text(block), "", ""
        for item in block.containers:
            if item.marker != QUOTE:
                first += " " * len(item.marker) if item in opened else item.marker
                rest += " " * len(item.marker)
                opened.add(item)
        if block.kind == BlockKind.CODE:  # it keeps its own indentation, and no other
            parts.append(f"{first.rstrip()}\n{text}" if first.strip() else text)
        else:
            parts.append(first + text.replace("\n", f"\n{rest}") if first else text)
    return "\n".join(parts)


def plain_text(block: Block) -> str:
    """One block without its containers."""
    text = f"$${block.text}$$" if block.kind == BlockKind.FORMULA else block.with_links or block.text
    if block.rows:
        text = "\n".join(" ".join(" | ".join(row).split()) for row in block.rows)
    if not text.isascii():
        text = ADDRESS_MARKS.sub(lambda match: f" ({bytes.fromhex(match[1]).decode()})", text)
        for span, mark in _SPANS:
            text = text.replace(span, mark)
    return text
