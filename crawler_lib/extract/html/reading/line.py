"""Gathers the inline content of the block that is being read."""

import re
from itertools import islice
from typing import Final, final
from urllib.parse import quote

from selectolax.lexbor import LexborNode

from crawler_lib.extract.blocks import IMAGE, link_span, without_links
from crawler_lib.extract.html.images import image_of
from crawler_lib.extract.html.reading import endings, inline, maths, roles
from crawler_lib.extract.html.reading.endings import Ending, SpanEnding
from crawler_lib.extract.html.reading.inline import LINE_BREAK
from crawler_lib.extract.html.reading.lists import integer
from crawler_lib.extract.html.reading.roles import Attributes
from crawler_lib.web.urls import resolve

MAX_NESTED_SPANS: Final = 8
LONGEST_SUGGESTION: Final = 60
_PERMALINK: Final = re.compile(r"\s*[¶#§◆🔗⚓↩↑⤴∞\ue000-\uf8ff][\ufe0e\ufe0f]?\s*")
_PERMALINK_CLASS: Final = re.compile(r"headerlink|permalink|hash-link|(?:head(?:er|ing)|anchor)-?(?:anchor|link)")
LONGEST_ICON_NAME: Final = 40
WIDEST_ICON: Final = 64  # pixels
_PAGE_TURNS: Final = frozenset("next prev previous up top contents index".split())
_CONTROL_WORDS: Final = frozenset(
    ("source", "[src]", "[source]", "run", "back to top", "view source", "edit this page")
)
_FILE_NAME: Final = re.compile(r"(?i)\.(?:png|gif|jpe?g|svg|webp)$|^(?:icon|image|img|spacer|bullet)$")


@final
class Line:
    def __init__(self, base: str | None = None) -> None:
        """With a `base` for their addresses, links and images are marked."""
        self._base = base
        self.page_turns = 0  # the block's links to the next page, the contents and the like
        self.pieces: list[str] = []
        self.keeps_breaks = False
        # What an image or an icon stands for. It is used only where a table's cell has nothing else.
        self.suggestion: LexborNode | None = None
        self._number = 0  # goes up with each block, so that a span knows whether it has stayed in one
        self.linked = 0  # characters
        self.bold = 0
        self._link_depth = 0
        self._bold_depth = 0
        self._spans = 0
        self._fragment_links = 0
        self._last_link_number = -1
        self._last_link_end = 0

    def add_text(self, text: str) -> None:
        self.pieces.append(text.replace("\n", LINE_BREAK) if self.keeps_breaks else text)
        if self._link_depth:
            self.linked += len(text.strip())
        if self._bold_depth:
            self.bold += len(text)

    def add(self, piece: str) -> None:
        if piece:
            self.pieces.append(piece)

    def take(self) -> str:
        """The content so far. The next block starts empty."""
        taken = self.pieces[0] if len(self.pieces) == 1 else "".join(self.pieces)
        self.pieces.clear()
        self.linked = self.bold = self.page_turns = 0
        self._number += 1
        return taken

    def take_suggestion(self) -> None:
        node = self.suggestion
        if node is None:
            return
        attributes = node.attributes
        if node.tag == "input":
            text = _checkbox(attributes)
        else:
            text = attributes.get("alt") or attributes.get("aria-label") or attributes.get("title") or node.text()
        if len(text) <= LONGEST_SUGGESTION:
            self.add(text)
        self.suggestion = None

    def open(self, node: LexborNode, role: int, attributes: Attributes, traits: int) -> Ending | None:
        """Start an inline element. None means that it is read whole, or left out."""
        if role == roles.INLINE:
            if traits:
                return self._open_styled(traits)
            if node.first_child is not None:
                return endings.PLAIN_ENDING
            if "aria-label" in attributes or "title" in attributes:
                self.suggestion = node
            return None
        if role == roles.LINK:
            return self._open_link(node, attributes, traits)
        if role == roles.BOLD:
            self._bold_depth += 1
            return endings.BOLD_ENDING
        if role == roles.CODE:
            return self._open_span(endings.END_SPAN, endings.AS_CODE)
        if role == roles.STRUCK:
            return self._open_span(endings.END_SPAN, endings.AS_STRUCK)
        if role == roles.QUOTED:
            return self._open_span(endings.END_SPAN, endings.AS_QUOTATION)
        if role == roles.SCRIPTED:
            return self._open_span(endings.END_SPAN, self._form_of_script(node, traits))
        self._add_whole(node, role, attributes)
        return None

    def close(self, ending: Ending) -> None:
        if isinstance(ending, SpanEnding):
            self._close_span(ending)
        elif ending.kind == endings.END_BOLD:
            self._bold_depth -= 1
        else:
            self.keeps_breaks = False

    def _add_whole(self, node: LexborNode, role: int, attributes: Attributes) -> None:
        if role == roles.BREAK:
            if self.pieces:
                self.pieces.append(LINE_BREAK)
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
            if "disabled" in attributes and not self.pieces:
                self.add(_checkbox(attributes))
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

    def _open_link(self, node: LexborNode, attributes: Attributes, traits: int) -> Ending | None:
        href = attributes.get("href")
        if href is None:
            return endings.PLAIN_ENDING
        if ("#" in href and _is_permalink(node, attributes)) or _is_control(node):
            return None
        relation = attributes.get("rel")
        if relation is not None and relation in _PAGE_TURNS:
            self.page_turns += 1
        if self._last_link_number == self._number and self._last_link_end == len(self.pieces) and self.pieces:
            last = without_links(self.pieces[-1])
            if last[-1:].isalnum() and last.isascii():
                self.pieces.append(" ")  # two links side by side are two words
        is_fragment = href.startswith("#")
        form = endings.NO_SPAN
        url = ""
        if traits & roles.NOTE_MARK and not self._spans:
            form = endings.AS_NOTE_MARK
        elif self._base is not None and not (self._spans or is_fragment):
            url = _address(href, self._base)
            form = endings.AS_LINK if url else form
        ending = self._open_span(endings.END_LINK, form)
        ending.is_fragment = is_fragment
        ending.url = url
        self._link_depth += 1
        if is_fragment:
            self._fragment_links += 1
        return ending

    def _form_of_script(self, node: LexborNode, traits: int) -> int:
        if node.tag != "sup":
            return endings.AS_SUBSCRIPT
        if traits & roles.NOTE_MARK or self._fragment_links or any(one.tag == "a" for one in islice(node.iter(), 2)):
            return endings.AS_NOTE_MARK
        return endings.AS_SUPERSCRIPT

    def _open_styled(self, traits: int) -> Ending:
        if traits & roles.SIDENOTE:
            return self._open_span(endings.END_SPAN, endings.AS_SIDENOTE)
        if traits & roles.KEEPS_BREAKS and not self.keeps_breaks:
            self.keeps_breaks = True
            return endings.KEPT_BREAKS_ENDING
        return endings.PLAIN_ENDING

    def _open_span(self, kind: int, form: int) -> SpanEnding:
        if self._spans >= MAX_NESTED_SPANS:
            form = endings.NO_SPAN
        if form != endings.NO_SPAN:
            self._spans += 1
        return SpanEnding(kind, form, self._number, len(self.pieces))

    def _close_span(self, span: SpanEnding) -> None:
        if span.form != endings.NO_SPAN:
            self._spans -= 1
            if span.number == self._number and len(self.pieces) > span.start:
                written = _written(span, "".join(self.pieces[span.start :]))
                del self.pieces[span.start :]
                self.pieces.append(written)
        if span.kind == endings.END_LINK:
            self._link_depth -= 1
            if span.is_fragment:
                self._fragment_links -= 1
            self._last_link_number = self._number
            self._last_link_end = len(self.pieces)


def _written(span: SpanEnding, inner: str) -> str:
    if span.form == endings.AS_CODE:
        return inline.code_span(inner)
    if span.form == endings.AS_STRUCK:
        return inline.struck_span(inner)
    if span.form == endings.AS_QUOTATION:
        return inline.quotation(inner)
    if span.form == endings.AS_NOTE_MARK:
        return inline.note_mark(inner)
    if span.form == endings.AS_SUPERSCRIPT:
        return inline.superscript(inner)
    if span.form == endings.AS_SUBSCRIPT:
        return inline.subscript(inner)
    if span.form == endings.AS_SIDENOTE:
        return inline.sidenote(inner)
    return inline.link(span.url, inner)


def _address(href: str, base: str) -> str:
    """A link's URL with its fragment. It is empty unless it is http(s)."""
    url = resolve(href, base) or ""
    fragment = quote(href.strip().partition("#")[2], safe="%/?=&:@!,;+")
    return f"{url}#{fragment}" if url and fragment else url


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
