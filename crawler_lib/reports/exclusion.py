"""Whether a page's text is in the corpus, and if not, why."""

from collections.abc import Iterator

from crawler_lib.records.rows import FrontierRow
from crawler_lib.records.vocabulary import Exclusion
from crawler_lib.reports.wording import explain
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows
from crawler_lib.tables.sql import literal

MOST_TWINS = 5


def corpus_status(store: Store, entry: FrontierRow) -> Iterator[str]:
    has_key, text = f"key_hi = {entry.key_hi} and key_lo = {entry.key_lo}", literal(entry.text_hash or "")
    curated = rows(store, f"select * from $duplicates where {has_key} and coalesce(text_hash, '') = {text}")
    if not entry.text_hash:
        yield from (f"Its canonical URL is {row['canonical_url']}" for row in curated)
        return
    sql = f"select url from $frontier where text_hash = {text} and not ({has_key}) limit {MOST_TWINS}"
    if twins := [row["url"] for row in rows(store, sql)]:
        yield f"The same text, stored once, also came from: {', '.join(twins)}"
    columns = "language, language_score, words, quality_failures"
    for label in rows(store, f"select {columns} from $labels where text_hash = {text}"):
        failures = ", ".join(label["quality_failures"]) or "none"
        yield f"Language {label['language']} ({label['language_score']:.2f}), {label['words']:,} words."
        yield f"Quality rules that it fails, which an export applies only if asked: {failures}."
    columns = "opt_outs, license, license_evidence"
    documents = rows(store, f'select {columns} from $documents where {has_key} and "round" = {entry.read_round}')
    yield from (f"Its licence is {row['license']}, by {row['license_evidence']}" for row in documents if row["license"])
    if signals := [signal for row in documents for signal in row["opt_outs"]]:
        yield f"It is left out of the corpus: {explain(Exclusion.OPT_OUT)}."
        yield from (f"  {signal['name']} in {signal['source']}: {signal['value']}" for signal in signals)
    elif not curated:
        yield "It has not been curated yet. `lakecrawl curate` labels it and looks for its near-duplicates."
    elif why := curated[0]["exclusion"]:
        yield f"It is left out of the corpus: {explain(why)}."
        if curated[0]["canonical_url"] != entry.url:
            yield f"Its canonical URL is {curated[0]['canonical_url']}"
    else:
        yield "It is in the corpus."
