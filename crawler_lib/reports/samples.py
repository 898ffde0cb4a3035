"""A few of a crawl's texts, to look at."""

from crawler_lib.reports.wording import printable
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import literal, rows


def sample_texts(store: Store, count: int) -> list[tuple[str, str]]:
    """The URL and text of some long pages."""
    samples = []
    for text in rows(store, "texts", f"select text_hash, text from texts order by length(text) desc limit {count:d}"):
        sql = f"select url from frontier where text_hash = {literal(text['text_hash'])} order by length(url) limit 1"
        samples += [(row["url"], printable(text["text"])) for row in rows(store, "frontier", sql)]
    return samples
