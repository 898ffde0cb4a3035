"""The views of the link graph."""

from crawler_lib.frontier.aliases import ALIASES, REDIRECT_ENDS, resolved
from crawler_lib.frontier.views import CURRENT_DOCUMENTS
from crawler_lib.tables.sql import place, same_key

LINKS = f"""
    select known_as as source, link['url'] as target, link['text'] as anchor, link['context'] as context,
           link['nofollow'] or array_contains(directives, 'nofollow') as nofollow,
           status = 'redirected' as redirect, round
    from (
        select known_as, directives, status, round, $explode(links) as link
        from ({CURRENT_DOCUMENTS}) d where kind = 'page'
    ) l
"""

_WRITTEN_LINKS = f"select l.*, target as linked_as from ({LINKS}) l where not redirect"

# Anchors come from the linking pages alone, so a target has them even if it was never fetched.
ANCHORS = f"""
    select coalesce(f.url, l.target) as target, source, anchor, context, nofollow, linked_as
    from ({resolved(_WRITTEN_LINKS, "target", ALIASES)}) l
    left join $frontier f on {place("l.target")} = {place("f.url")}
"""

BROKEN_LINKS = f"""
    select source, linked_as, anchor, target, status, reason, http_status, fetched_at
    from ({resolved(_WRITTEN_LINKS, "target", REDIRECT_ENDS)}) l
    join $frontier f on {place("l.target")} = {place("f.url")}
    where status in ('gone', 'failed')
"""

_FIELD_VALUES = f"""
    select known_as, one['name'] as field, one['value'] as url, one['alt'] as alt, one['value'] as target
    from (select known_as, $explode(fields) as one from ({CURRENT_DOCUMENTS}) d) d
"""
IMAGES = f"""
    select known_as as source, field, i.url, alt, p.fetched_at, p.body_hash, p.body
    from ({resolved(_FIELD_VALUES, "target", REDIRECT_ENDS)}) i
    join $frontier f on {place("i.target")} = {place("f.url")} and f.kind = 'image'
    join $pages p on {same_key("f", "p")} and f.read_round = p.round and p.body is not null
"""
