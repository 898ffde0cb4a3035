"""How a text opens. Two texts that share most of their words are still two if each has its own headline and lead.

That is so for two products above the same terms of sale, or two types above the same list of methods. A copy of an
article keeps its lead, even under a new title.
"""

import re
from collections.abc import Collection, Sequence
from itertools import chain, dropwhile, takewhile

from xxhash import xxh3_64_digest, xxh3_64_intdigest

from crawler_lib.corpus.labels.lines import Line, LineKind
from crawler_lib.corpus.labels.paragraphs import paragraph_hash
from crawler_lib.corpus.labels.words import SENTENCE_ENDS, Words
from crawler_lib.records.curation import Lead

LEAST_WORDS = 15  # of a lead that is not a whole sentence. A shorter line is a date or a byline.
LEAST_WORDS_OF_A_SENTENCE = 3
MOST_LINES_BEFORE = 20
MOST_HEADLINES = 3
MOST_WORDS_KEPT = 64
WORD_BYTES = 2
_BETWEEN_WORDS = re.compile(r"[!-/:-@\[-`{-~]+")


def leads_of(lines: Sequence[Line], titles: Sequence[str | None]) -> list[Lead]:
    """The leads under the first heading of the highest level, and under any that the page's title has.

    So a headline is found below a long shared part too. Where there is no heading, the first line stands for one.
    """
    written = [line for line in lines if line.kind != LineKind.BLANK]
    headings = [place for place, line in enumerate(written) if line.kind == LineKind.HEADING]
    if not headings:
        starts = [0] if written and len(Words(written[0].prose())) < LEAST_WORDS else []
    else:
        in_title = set(_words_of(" ".join(filter(None, titles))))
        named = [
            place for place in headings if (words := _words_of(written[place].content)) and in_title.issuperset(words)
        ]
        highest = min(headings, key=lambda place: _level(written[place]))
        starts = list(dict.fromkeys([highest, *named]))[:MOST_HEADLINES]
    return [_lead(written[start], written[start + 1 : start + MOST_LINES_BEFORE]) for start in starts]


def open_differently(
    leads: Sequence[Lead], paragraphs: Collection[int], other_leads: Sequence[Lead], other_paragraphs: Collection[int]
) -> bool:
    own = _own_leads(leads, other_leads, other_paragraphs)
    others = _own_leads(other_leads, leads, paragraphs)
    return any(_say_different_things(one, other) for one in own for other in others)


def _own_leads(leads: Sequence[Lead], other_leads: Sequence[Lead], other_paragraphs: Collection[int]) -> list[Lead]:
    headlines = {other.headline for other in other_leads}
    return [lead for lead in leads if lead.headline not in headlines and lead.paragraph not in other_paragraphs]


def _say_different_things(one: Lead, other: Lead) -> bool:
    """A copy may put a dateline before its lead."""
    shorter, longer = sorted((one.signature, other.signature), key=len)
    if not shorter:
        return bool(longer)
    return not longer.endswith(shorter)


def _lead(headline: Line, below: Sequence[Line]) -> Lead:
    """The first sentence before the next section, or else the first line of code there, or nothing."""
    section = list(takewhile(_is_no_heading, dropwhile(lambda line: not _is_no_heading(line), below)))
    candidates = chain(filter(_is_paragraph, section), (line for line in section if line.kind == LineKind.CODE))
    opening = next((line.content for line in candidates), "")
    words = _words_of(opening)[-MOST_WORDS_KEPT:]
    return Lead(
        headline=xxh3_64_intdigest(" ".join(_words_of(headline.content)).encode()) >> 1,
        paragraph=paragraph_hash(opening),
        signature=b"".join(xxh3_64_digest(word.encode())[:WORD_BYTES] for word in words),
    )


def _is_no_heading(line: Line) -> bool:
    return line.kind != LineKind.HEADING


def _is_paragraph(line: Line) -> bool:
    words = len(Words(line.content)) if line.kind == LineKind.PROSE else 0
    return words >= LEAST_WORDS or (
        words >= LEAST_WORDS_OF_A_SENTENCE and line.content.rstrip().endswith(SENTENCE_ENDS)
    )


def _level(heading: Line) -> int:
    return heading.raw.lstrip("> -*").index(" ")


def _words_of(text: str) -> list[str]:
    """The parts of a dotted name or a path are words too."""
    return Words(_BETWEEN_WORDS.sub(" ", text)).words
