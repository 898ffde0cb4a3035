"""A few of a crawl's texts, to look at."""

from crawler_lib.reports.wording import printable
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows
from crawler_lib.tables.sql import literal
from crawler_lib.web.revisits import RESTRICTED

LOOKED_AT = 200


def sample_texts(store: Store, count: int) -> list[tuple[str, str]]:
    """The URLs and texts of the longest among the first texts of a scan, without those that curation left out."""
    some = rows(store, f"select text_hash, text from $texts limit {LOOKED_AT}")
    if not (texts := {row["text_hash"]: row["text"] for row in some}):
        return []
    among = f"text_hash in ({', '.join(map(literal, texts))})"
    sql = (
        f"select text_hash, min(url) as url from $frontier where {among} "
        f"and coalesce(terms, '') not like '%{RESTRICTED}%' "
        f"and url not in (select url from $duplicates where {among} and exclusion is not null) group by 1"
    )
    samples = [(row["url"], texts[row["text_hash"]]) for row in rows(store, sql)]
    return [(url, printable(text)) for url, text in sorted(samples, key=lambda one: (-len(one[1]), one[0]))[:count]]
