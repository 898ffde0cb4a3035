"""How a text opens. Two texts that share most of their words are still two if each has its own headline and lead.

That is so for two products above the same terms of sale. A copy of an article keeps its lead, even under a new title.
"""

from xxhash import xxh3_64_intdigest

from crawler_lib.corpus.labels.lines import Line, LineKind
from crawler_lib.corpus.labels.minhash import signature_of
from crawler_lib.corpus.labels.paragraphs import paragraph_hash
from crawler_lib.corpus.labels.words import Words
from crawler_lib.records.curation import Lead

LEAST_WORDS = 15  # of a lead. A shorter line is a headline, a date or a byline.
MOST_LINES_BEFORE = 20
PLACES, PLACE_BYTES = 16, 4


def lead_of(lines: list[Line]) -> Lead | None:
    """None for a text that has no headline, or no paragraph near its start."""
    written = [line for line in lines if line.kind != LineKind.BLANK][:MOST_LINES_BEFORE]
    for number, line in enumerate(written):
        if line.kind == LineKind.PROSE and len(words := Words(line.prose())) >= LEAST_WORDS:
            if not number:
                return None
            headline = next((one for one in written[:number] if one.kind == LineKind.HEADING), written[0])
            return Lead(
                headline=xxh3_64_intdigest(" ".join(Words(headline.prose()).words).encode()) >> 1,
                paragraph=paragraph_hash(line.content),
                signature=(signature_of(words) or b"")[: PLACES * PLACE_BYTES],
            )
    return None


def open_differently(one: Lead, its_paragraphs: list[int], other: Lead, others_paragraphs: list[int]) -> bool:
    if one.headline == other.headline or one.paragraph in others_paragraphs or other.paragraph in its_paragraphs:
        return False
    places = (slice(start, start + PLACE_BYTES) for start in range(0, len(one.signature), PLACE_BYTES))
    return all(one.signature[place] != other.signature[place] for place in places)
