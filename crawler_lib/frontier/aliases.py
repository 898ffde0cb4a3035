"""Queries for the URLs that stand for another: redirects and duplicates.

Each gives `place`, a URL without its scheme, and `end_url`, the URL that it stands for.
"""

from crawler_lib.tables.sql import place

REDIRECT_DOUBLINGS = 3  # enough for a chain of five hops


def resolved(rows: str, column: str, ends: str) -> str:
    """A query for `rows` with the URLs of one column replaced by what they stand for."""
    return f"""
        select r.* except ({column}), coalesce(e.end_url, r.{column}) as {column}
        from ({rows}) r left join ({ends}) e on {place(f"r.{column}")} = e.place
    """


def _chain_ends(condition: str) -> str:
    hops = f"""
        select {place("url")} as place, final_url as end_url from $frontier where status = 'redirected' and {condition}
    """
    for _ in range(REDIRECT_DOUBLINGS):
        hops = resolved(hops, "end_url", hops)
    return hops


# Every redirect, and the end of its chain.
REDIRECT_ENDS = _chain_ends("true")

_MOVED = _chain_ends("reason in ('moved_permanently', 'meta_refresh')")
_COPIES = f"""
    select {place("url")} as place, canonical_url as end_url
    from $duplicates where text_hash is not null and url != canonical_url
"""
# Every permanent redirect and duplicate, and the URL that its links count for.
ALIASES = f"""
    select place, end_url from (
        {resolved(_MOVED, "end_url", _COPIES)}
        union all select c.place, c.end_url from ({_COPIES}) c left anti join ({_MOVED}) m on c.place = m.place
    ) a where place != {place("end_url")}
"""
