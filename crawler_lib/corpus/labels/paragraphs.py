"""The paragraphs of a text that could be a host's furniture, by their hashes, and the text without some of them.

A paragraph is one line of prose. Headings, code and table rows are none, and neither is a line that introduces another.
"""

from collections.abc import Collection, Iterator

from xxhash import xxh3_64_intdigest

from crawler_lib.corpus.labels.lines import Line, LineKind, lines_of, unmarked
from crawler_lib.corpus.labels.words import SENTENCE_ENDS, Words

LEAST_CHARACTERS = 12  # a shorter line, such as "Parameters", is a label
LEAST_WORDS_LEFT = 8  # with fewer of its own, a text is a copy of what it shares with others


def paragraph_hashes(lines: list[Line], is_markdown: bool) -> list[int]:
    """Plain text does not mark its headings and code, so there a paragraph has to look like a sentence."""
    paragraphs = (lines[number].content for number in _paragraphs(lines))
    return sorted({paragraph_hash(one) for one in paragraphs if is_markdown or _is_sentence(one)})


def without_paragraphs(text: str, hashes: Collection[int]) -> str:
    """A text that would have next to nothing left stays whole."""
    lines, unwanted = list(lines_of(text)), set(hashes)
    dropped = {number for number in _paragraphs(lines) if paragraph_hash(lines[number].content) in unwanted}
    kept: list[str] = []
    for number, line in enumerate(lines):
        is_spare_gap = number - 1 in dropped and _is_gap(line.raw) and (not kept or _is_gap(kept[-1]))
        if number not in dropped and not is_spare_gap:
            kept.append(line.raw)
    while kept and _is_gap(kept[-1]):
        kept.pop()
    rest = "\n".join(kept)
    own_words = sum(not any(map(str.isdigit, word)) for word in Words(unmarked(rest[:5_000])).words)
    return rest if own_words >= LEAST_WORDS_LEFT else text


def _paragraphs(lines: list[Line]) -> Iterator[int]:
    written = [number for number, line in enumerate(lines) if not _is_gap(line.raw)]
    for number, later in zip(written, [*written[1:], None], strict=False):
        line = lines[number]
        is_label = len(line.content.encode()) < LEAST_CHARACTERS or line.content.endswith((":", "："))
        has_more = later is not None and line.indent.strip("> ") and lines[later].raw.startswith(" " * len(line.indent))
        if line.kind == LineKind.PROSE and not (is_label or has_more):
            yield number


def _is_gap(raw: str) -> bool:
    return not raw.strip("> ")


def _is_sentence(line: str) -> bool:
    return line[0].isalnum() and line.endswith(SENTENCE_ENDS) and line[-1] not in "'\"" and " | " not in line


def paragraph_hash(paragraph: str) -> int:
    return xxh3_64_intdigest(paragraph.encode()) >> 1
