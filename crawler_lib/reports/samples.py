"""A few of the corpus's texts, to look at."""

from itertools import chain, zip_longest

from crawler_lib.corpus.views import with_dedup_verdicts
from crawler_lib.reports.wording import printable
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows
from crawler_lib.tables.sql import literal

LOOKED_AT = 20  # texts of each host


def sample_texts(store: Store, count: int) -> list[tuple[str, str]]:
    """URLs and their texts. The largest hosts take turns, and each gives the longest of a few of its texts first."""
    numbered = f"""
        select url, host, text_hash, count(*) over (partition by host) as texts,
               row_number() over (partition by host order by text_hash) as place
        from ({with_dedup_verdicts()}) p where is_kept
    """
    ranked = f"""
        select *, dense_rank() over (order by texts desc, host) as turn from ({numbered}) p where place <= {LOOKED_AT}
    """
    if not (pages := rows(store, f"select url, text_hash, turn from ({ranked}) p where turn <= {count}")):
        return []
    hashes = ", ".join(literal(page["text_hash"]) for page in pages)
    stored = rows(store, f"select text_hash, text from $texts where text_hash in ({hashes})")
    texts = {row["text_hash"]: row["text"] for row in stored}
    samples = sorted(
        ((page["turn"], page["url"], texts.get(page["text_hash"], "")) for page in pages), key=lambda one: -len(one[2])
    )
    by_host = ([(url, printable(text)) for own, url, text in samples if own == turn] for turn in range(1, count + 1))
    return list(filter(None, chain(*zip_longest(*by_host))))[:count]
