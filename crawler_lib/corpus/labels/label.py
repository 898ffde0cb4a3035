"""All the labels of one text."""

from crawler_lib.corpus.labels.junk import junk_in
from crawler_lib.corpus.labels.language import language_of
from crawler_lib.corpus.labels.minhash import bands_of, signature_of
from crawler_lib.corpus.labels.quality import quality_failures
from crawler_lib.corpus.labels.words import Words
from crawler_lib.records.curation import Label

LABELLER = 1  # goes up when a rule changes, and curation then labels every text again


def label_of(text_hash: str, text: str, titles: list[str | None]) -> Label:
    words, (language, score) = Words(text), language_of(text)
    signature, junk = signature_of(words), [junk_in(text, title, len(words)) for title in titles]
    return Label(
        text_hash=text_hash,
        language=language,
        language_score=score,
        words=len(words),
        characters=len(text),
        quality_failures=quality_failures(text, words, language),
        junk=junk[0] if all(junk) else None,
        signature=signature,
        bands=bands_of(signature),
        labeller=LABELLER,
    )
