"""The query that gives each page its seed, and that seed's metadata.

A page belongs to the seed whose folder holds it most closely, or else to one of its domain. Where that leaves a choice,
or no seed, it belongs to the one whose links led to it. So a link between two sites carries no metadata across.
"""

from crawler_lib.tables.sql import literal, same_key
from crawler_lib.web.aim import LAST_PART, PATH
from crawler_lib.web.url_secrets import LAST_SEPARATOR, SECRET_PARAMETERS

DEEPEST_FOLDER = 8  # a seed in a deeper one has the pages that it led to


def path_of(url: str) -> str:
    """SQL for a URL without its scheme and its query."""
    return f"regexp_replace({url}, {literal(PATH)}, {literal('$1')})"


def folder_of(url: str) -> str:
    """SQL for `web.aim.folder_of`."""
    return f"regexp_replace({path_of(url)}, {literal(LAST_PART)}, '')"


def without_secrets(url: str) -> str:
    """SQL for `web.url_secrets.without_secrets`."""
    cleaned = f"regexp_replace({url}, {literal(SECRET_PARAMETERS)}, {literal('$1')}$every_match)"
    return f"regexp_replace({cleaned}, {literal(LAST_SEPARATOR)}, '')"


# The seeds, and the targets of their redirects, which stand for them.
_STARTS = f"""
    select key_hi, key_lo, url, domain, {folder_of("url")} as folder, coalesce(seed_key, key_hi) as seed_key
    from $frontier where depth = 0 and found_via != 'import'
"""
# An area is a folder, or a dot and a domain.
_FIRST_IN_AREA = f"""
    select area, seed_key from (
        select area, seed_key, row_number() over (partition by area order by length(url), url) as place from (
            select folder as area, url, seed_key from ({_STARTS}) s
            union all select concat('.', domain) as area, url, seed_key from ({_STARTS}) s
        ) s
    ) s where place = 1
"""
_PAGES = f"""
    select key_hi, key_lo, domain, {path_of("url")} as path, depth = 0 and found_via != 'import' as is_start,
           case when depth = 0 then coalesce(seed_key, key_hi) else seed_key end as led_by
    from $frontier where text_hash is not null
"""
_PARTS = ", ".join(f"({parts})" for parts in range(DEEPEST_FOLDER + 1))
_NEAREST = f"""
    select key_hi, key_lo, area, seed_key from (
        select key_hi, key_lo, p.area, seed_key,
               row_number() over (partition by key_hi, key_lo order by parts desc) as place
        from (
            select key_hi, key_lo, parts,
                   case when parts = 0 then concat('.', domain) else substring_index(path, '/', parts) end as area
            from ({_PAGES}) p cross join (values {_PARTS}) as n(parts) where not is_start
        ) p join ({_FIRST_IN_AREA}) a on p.area = a.area
    ) p where place = 1
"""
_CHOSEN = f"""
    select p.key_hi, p.key_lo,
           case when area is null or area = concat('.', l.domain) then led_by
                when left(concat(path, '/'), length(l.folder) + 1) = concat(l.folder, '/')
                     and length(l.folder) >= length(area) then led_by
                else n.seed_key end as seed_key
    from ({_PAGES}) p left join ({_NEAREST}) n on {same_key("p", "n")} left join ({_STARTS}) l on p.led_by = l.key_hi
"""


def with_seeds(pages: str) -> str:
    """A query for `pages`, which have text, with their `seed` and `metadata`. Both are null where there is none."""
    return f"""
        select p.*, {without_secrets("s.url")} as seed, m.metadata
        from ({pages}) p
        left join ({_CHOSEN}) c on {same_key("p", "c")}
        left join ({_STARTS}) s on c.seed_key = s.key_hi
        left join $seed_metadata m on {same_key("s", "m")}
    """
