"""Gathers the inline content of the block that is being read."""

import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any
from urllib.parse import quote

from selectolax.lexbor import LexborNode

from crawler_lib.extract.blocks import IMAGE, link_span, without_links
from crawler_lib.extract.html.images import image_of
from crawler_lib.extract.html.reading import inline, maths, roles
from crawler_lib.extract.html.reading.inline import LINE_BREAK
from crawler_lib.extract.html.reading.lists import integer
from crawler_lib.extract.html.reading.roles import Attributes
from crawler_lib.web.urls import resolve

MAX_NESTED_SPANS = 8
LONGEST_SUGGESTION = 60
_PERMALINK = re.compile(r"\s*[¶#§◆🔗⚓↩↑⤴∞\ue000-\uf8ff][\ufe0e\ufe0f]?\s*")
_PERMALINK_CLASS = re.compile(r"headerlink|permalink|hash-link|(?:head(?:er|ing)|anchor)-?(?:anchor|link)")
LONGEST_ICON_NAME = 40
WIDEST_ICON = 64  # pixels
_PAGE_TURNS = frozenset("next prev previous up top contents index".split())
_CONTROL_WORDS = frozenset(("source", "[src]", "[source]", "run", "back to top", "view source", "edit this page"))
_FILE_NAME = re.compile(r"(?i)\.(?:png|gif|jpe?g|svg|webp)$|^(?:icon|image|img|spacer|bullet)$")
_WRAPS = {roles.CODE: inline.code_span, roles.STRUCK: inline.struck_span, roles.QUOTED: inline.quotation}

# What to call at the end of an element, with its argument.
Closer = tuple[Callable[[Any], Any], Any]
NO_CLOSER: Closer = (bool, None)


class Line:
    __slots__ = (
        *("_bold", "_bold_depth", "_fragment_links", "_last_link_end", "_link_depth", "_linked", "_number", "_spans"),
        *("keeps_breaks", "pieces", "suggestion", "page_turns", "_base"),
    )

    def __init__(self, base: str | None = None) -> None:
        """With a `base` for their addresses, links and images are marked."""
        self._base = base
        self.page_turns = 0  # the block's links to the next page, the contents and the like
        self.pieces: list[str] = []
        self.keeps_breaks = False
        # What an image or an icon stands for. It is used only where a table's cell has nothing else.
        self.suggestion: LexborNode | None = None
        self._number = 0  # goes up with each block, so that a span knows whether it has stayed in one
        self._linked = self._bold = self._link_depth = self._bold_depth = self._spans = self._fragment_links = 0
        self._last_link_end = (-1, 0)

    def add_text(self, text: str) -> None:
        self.pieces.append(text.replace("\n", LINE_BREAK) if self.keeps_breaks else text)
        if self._link_depth:
            self._linked += len(text.strip())
        if self._bold_depth:
            self._bold += len(text)

    def add(self, piece: str) -> None:
        if piece:
            self.pieces.append(piece)

    def take(self) -> tuple[str, int, int]:
        """The content so far, with its characters in links and in bold. The next block starts empty."""
        taken = "".join(self.pieces), self._linked, self._bold
        self.pieces.clear()
        self._linked = self._bold = self.page_turns = 0
        self._number += 1
        return taken

    def suggest(self, node: LexborNode) -> None:
        self.suggestion = node

    def take_suggestion(self) -> None:
        if (node := self.suggestion) is not None:
            named = (node.attrs.get(name) for name in ("alt", "aria-label", "title"))
            text = _checkbox(node.attributes) if node.tag == "input" else next(filter(None, named), None) or node.text()
            self.add(text * (len(text) <= LONGEST_SUGGESTION))
            self.suggestion = None

    def open(self, node: LexborNode, role: int, attributes: Attributes, traits: int) -> Closer | None:
        """Start an inline element. None means that it is read whole, or left out."""
        if role == roles.INLINE and not traits:
            if node.first_child is not None:
                return NO_CLOSER
            if "aria-label" in attributes or "title" in attributes:
                self.suggestion = node
            return None
        if role == roles.LINK:
            return self._open_link(node, attributes, traits)
        if role == roles.BOLD:
            self._bold_depth += 1
            return self._close_bold, None
        if role in _WRAPS:
            return self._open_span(_WRAPS[role])
        if role == roles.SCRIPTED:
            return self._open_span(self._superscript_of(node, traits) if node.tag == "sup" else inline.subscript)
        if role == roles.INLINE:
            return self._open_styled(traits)
        self._add_whole(node, role, attributes)
        return None

    def _add_whole(self, node: LexborNode, role: int, attributes: Attributes) -> None:
        if role == roles.BREAK:
            self.add(LINE_BREAK * bool(self.pieces))
        elif role == roles.MATH:
            self.add(maths.mathml_formula(node))
        elif role == roles.IMAGE and (alt := attributes.get("alt")):
            is_character = len(alt) == 1 or (len(alt) <= 12 and not alt.isascii() and not any(map(str.isalnum, alt)))
            is_character = is_character and (bool(self.pieces) or roles.is_in_running_text(node))
            formula = maths.image_formula(node, attributes, alt)
            self.add(formula or (alt if is_character or self._is_word_of_sentence(node, attributes, alt) else ""))
            self.suggestion = node
            if not (formula or is_character):
                self._add_image(node, alt)
        elif role == roles.IMAGE:
            self._add_image(node, "")
        elif role == roles.INPUT and attributes.get("type") == "checkbox":
            self.add(_checkbox(attributes) * ("disabled" in attributes and not self.pieces))
            self.suggestion = node
        elif role == roles.GRAPHIC and ("aria-label" in attributes or (node.first_child or node).tag == "title"):
            self.suggestion = node

    def _is_word_of_sentence(self, image: LexborNode, attributes: Attributes, alt: str) -> bool:
        """Whether an image is an icon with words before it, after which its sentence goes on."""
        if not self.pieces or len(alt) > LONGEST_ICON_NAME or _FILE_NAME.search(alt):
            return False
        before = self.pieces[-1].rstrip()
        holder = image.parent if image.prev is None and image.next is None else image
        later = holder.next if holder is not None else None
        after = (later.text_content or "").lstrip() if later is not None else ""
        is_amid = bool(before and after) and before[-1].isalpha() and (after[0].islower() or after[0] in ".,;")
        is_said_again = after.lower().startswith(alt.lower()) or before.lower().endswith(alt.lower())
        return is_amid and not is_said_again and integer(attributes.get("width"), 0) <= WIDEST_ICON

    def _add_image(self, node: LexborNode, alt: str) -> None:
        if self._base is None or self._spans > self._link_depth or integer(node.attrs.get("width"), 99) <= 1:
            return
        if url := image_of(node, self._base)[0]:
            if self.pieces and self.pieces[-1] is alt:  # an icon that is a word
                return
            self.pieces.append(link_span(IMAGE, inline.clean_line(alt).replace("$", "").replace("\\", ""), url))

    def _open_link(self, node: LexborNode, attributes: Attributes, traits: int) -> Closer | None:
        href = attributes.get("href")
        if href is None:
            return NO_CLOSER
        if "#" in href and _is_permalink(node, attributes):
            return None
        if _is_control(node):
            return None
        if attributes.get("rel") in _PAGE_TURNS:
            self.page_turns += 1
        if self._last_link_end == (self._number, len(self.pieces)) and self.pieces:
            last = without_links(self.pieces[-1])
            if last[-1:].isalnum() and last.isascii():
                self.pieces.append(" ")  # two links side by side are two words
        self._link_depth += 1
        self._fragment_links += (is_fragment := href.startswith("#"))
        span = None
        if traits & roles.NOTE_MARK and not self._spans:
            span = self._open_span(inline.note_mark)
        elif self._base is not None and not (self._spans or is_fragment) and (url := resolve(href, self._base)):
            fragment = quote(href.strip().partition("#")[2], safe="%/?=&:@!,;+")
            span = self._open_span(partial(inline.link, f"{url}#{fragment}" if fragment else url))
        return self._close_link, (is_fragment, span)

    def _close_link(self, state: tuple[bool, Closer | None]) -> None:
        is_fragment, span = state
        self._link_depth -= 1
        self._fragment_links -= is_fragment
        if span:
            span[0](span[1])
        self._last_link_end = self._number, len(self.pieces)

    def _close_bold(self, _: None) -> None:
        self._bold_depth -= 1

    def _superscript_of(self, node: LexborNode, traits: int) -> Callable[[str], str]:
        is_note = (
            traits & roles.NOTE_MARK or self._fragment_links or any(one.tag == "a" for one in islice(node.iter(), 2))
        )
        return inline.note_mark if is_note else inline.superscript

    def _open_styled(self, traits: int) -> Closer:
        if traits & roles.SIDENOTE:
            return self._open_span(inline.sidenote)
        if traits & roles.KEEPS_BREAKS and not self.keeps_breaks:
            self.keeps_breaks = True
            return self._stop_keeping_breaks, None
        return NO_CLOSER

    def _stop_keeping_breaks(self, _: None) -> None:
        self.keeps_breaks = False

    def _open_span(self, wrap: Callable[[str], str]) -> Closer:
        if self._spans >= MAX_NESTED_SPANS:
            return NO_CLOSER
        self._spans += 1
        return self._close_span, (wrap, self._number, len(self.pieces))

    def _close_span(self, state: tuple[Callable[[str], str], int, int]) -> None:
        wrap, number, start = state
        self._spans -= 1
        if number == self._number and len(self.pieces) > start:
            self.pieces[start:] = [wrap("".join(self.pieces[start:]))]


def _checkbox(attributes: Attributes) -> str:
    return "[x] " if "checked" in attributes else "[ ] "


def _is_control(link: LexborNode) -> bool:
    """Whether a link only offers an action beside the text, such as to run an example."""
    inner = link.first_child
    words = inner.text_content if inner is not None and inner.next is None else None
    if not words or len(words) > 20 or words.strip().lower() not in _CONTROL_WORDS:
        return False
    return (words[0] == "[" or " " in words or bool(roles.class_of(link))) and not roles.is_in_running_text(link)


def _is_permalink(node: LexborNode, attributes: Attributes) -> bool:
    """Whether a link is only a sign beside a heading, or leads back from a footnote."""
    inner = node.first_child
    if inner is not None and inner.is_element_node and inner.next is None:
        inner = inner.first_child
    if inner is None or inner.next is not None:
        return False
    if _PERMALINK.fullmatch(text := inner.text_content or ""):
        return True
    return text.strip().lower() in ("link", "permalink", "anchor") and bool(
        _PERMALINK_CLASS.search(attributes.get("class") or "")
    )
