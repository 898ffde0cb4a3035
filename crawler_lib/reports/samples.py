"""A few of a crawl's texts, to look at."""

from crawler_lib.reports.wording import printable
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import literal, rows

LOOKED_AT = 200


def sample_texts(store: Store, count: int) -> list[tuple[str, str]]:
    """The URL and text of the longest among the first texts that a scan meets."""
    some = rows(store, "texts", f"select text_hash, text from texts limit {LOOKED_AT}")
    texts = {row["text_hash"]: row["text"] for row in sorted(some, key=lambda row: -len(row["text"]))[: 2 * count]}
    if not texts:
        return []
    hashes = ", ".join(map(literal, texts))
    sql = f"select text_hash, min(url) as url from frontier where text_hash in ({hashes}) group by 1"
    urls = {row["text_hash"]: row["url"] for row in rows(store, "frontier", sql)}
    return [(urls[text_hash], printable(text)) for text_hash, text in texts.items() if text_hash in urls][:count]
