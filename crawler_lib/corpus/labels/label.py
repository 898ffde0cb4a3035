"""All the labels of one text."""

from dataclasses import replace

from crawler_lib.corpus.labels.junk import junk_in
from crawler_lib.corpus.labels.language import language_of
from crawler_lib.corpus.labels.lead import leads_of
from crawler_lib.corpus.labels.lines import lines_of, unmarked, unmarked_lines
from crawler_lib.corpus.labels.minhash import bands_of, signature_of
from crawler_lib.corpus.labels.paragraphs import paragraph_hashes, without_paragraphs
from crawler_lib.corpus.labels.quality import quality_failures
from crawler_lib.corpus.labels.words import Words
from crawler_lib.records.curation import Label

LABELLER = 3  # goes up when a rule changes, and curation then labels every text again


def label_of(text_hash: str, text: str, titles: list[str | None], is_markdown: bool) -> Label:
    lines = list(lines_of(text))
    whole = unmarked_lines(lines)
    words = Words(whole)
    language, score = language_of(lines)
    signature, junk = signature_of(words), [junk_in(whole, title, len(words)) for title in titles]
    leads = leads_of(lines, titles)
    return Label(
        text_hash=text_hash,
        language=language,
        language_score=score,
        words=len(words),
        characters=len(text),
        quality_failures=quality_failures(lines, language),
        junk=junk[0] if all(junk) else None,
        signature=signature,
        bands=bands_of(signature),
        labeller=LABELLER,
        paragraphs=paragraph_hashes(lines, is_markdown),
        repeated=[],
        lead=leads[0] if leads else None,
        later_leads=leads[1:],
    )


def signed_without_repeated(label: Label, text: str) -> Label:
    """The label with the signature of its text without the paragraphs in `label.repeated`."""
    signature = signature_of(Words(unmarked(without_paragraphs(text, label.repeated or ()))))
    return replace(label, signature=signature, bands=bands_of(signature))
