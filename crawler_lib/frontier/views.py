"""The views of each URL's current document, and of the URLs that failed."""

from crawler_lib.records.facts import FACTS
from crawler_lib.tables.sql import same_key

# The last good document of each URL, at the depth and rank that the URL has now.
CURRENT_DOCUMENTS = f"""
    select d.* except (depth, rank, seed_key), f.depth, f.rank, f.seed_key, f.url as known_as, f.has_site_files
    from $documents d join $frontier f on {same_key("d", "f")} and d.round = f.read_round
"""

_FACTS = ", ".join(name for name in FACTS if name != "media_type")
PAGES_WITH_TEXT = f"""
    select key_hi, key_lo, known_as as url, host, canonical, landed_on, opt_outs, restricted, fields,
           text_hash, shape, fetched_at, round, parser, directives, has_site_files,
           {_FACTS}, coalesce(media_type, 'text/html') as media_type
    from ({CURRENT_DOCUMENTS}) d where text_hash is not null
"""

DEAD_LETTERS = """
    select url, host, reason, attempts, http_status, fetched_at, found_on from $frontier where status = 'failed'
"""
