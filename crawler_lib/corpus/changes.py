"""Keeps `corpus_changes`, from which an export takes what has changed since a round.

A change is a digest that differs, whatever the cause. A URL's digest covers all that any export could say of it, and
of every page in its group of duplicates, since those decide which of them an export takes.
"""

from pyspark.sql import DataFrame

from crawler_lib.corpus.views import LABELS, OPTS_OUT, OPTS_OUT_ITSELF
from crawler_lib.frontier.seed_views import without_secrets
from crawler_lib.records.facts import FACTS
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.sql import same_key

_OF_A_PAGE = (
    *("url", "text_hash", "fetched_at", "fields", "opt_outs", "restricted", "landed_on", "canonical", "seed"),
    *("characters", "junk", "canonical_url", "exclusion", "place_by_rank", *LABELS, *FACTS),
    *(f"{OPTS_OUT}", "array_sort(repeated)", "array_sort(map_entries(metadata))", "array_sort(map_entries(scores))"),
)

# Each time that a URL got a document, or lost one. They date a change for a round at which nobody curated.
_EVENTS = f"""
    select key_hi, key_lo, round, round as text_round, text_hash, {OPTS_OUT} as opts_out,
           {OPTS_OUT_ITSELF} as opts_out_itself, restricted
    from $documents where kind = 'page' and status != 'failed'
    union all select key_hi, key_lo, round, null, null, null, null, null from $removals
    union all select key_hi, key_lo, round, document_round, old_text_hash, null, null, null from $replacements
"""
_HISTORIES = f"""
    select key_hi, key_lo, max(round) as last_round, collect_set(text_hash) as texts,
           min(text_round) filter (where text_hash is not null) as first_round,
           coalesce(bool_and(opts_out) filter (where text_hash is not null), false) as always_opted_out,
           coalesce(bool_and(opts_out_itself) filter (where text_hash is not null), false) as always_opted_out_itself,
           coalesce(bool_and(restricted) filter (where text_hash is not null), false) as always_restricted
    from ({_EVENTS}) group by 1, 2 having first_round is not null
"""
_ROUNDS_OF_GROUPS = """
    select coalesce(g.group_id, h.text_hash) as group_id, max(last_round) as last_round
    from (select explode(texts) as text_hash, last_round from $histories) h
    left join (select distinct text_hash, group_id from $pages) g on h.text_hash = g.text_hash group by 1
"""
_DIGESTS = f"""
    select key_hi, key_lo, group_id, xxhash64(own, bit_xor(own) over (partition by group_id)) as digest from (
        select key_hi, key_lo, group_id, xxhash64(to_json(struct({", ".join(_OF_A_PAGE)}))) as own
        from (select *, dense_rank() over (partition by group_id order by round(rank, 2)) as place_by_rank from $pages)
    )
"""
# Pages whose URLs differ only in a credential have one URL in an export.
_WANTED = f"""
    select {without_secrets("f.url")} as url, bit_xor(digest) as digest, min(first_round) as first_round,
           max(greatest(h.last_round, g.last_round)) as last_round,
           bool_and(always_opted_out_itself) as always_opted_out_itself,
           bool_and(always_opted_out) as always_opted_out, bool_and(always_restricted) as always_restricted
    from $histories h join $frontier f on {same_key("h", "f")}
    left join ({_DIGESTS}) d on {same_key("h", "d")} left join ({_ROUNDS_OF_GROUPS}) g on d.group_id = g.group_id
    group by 1
"""


def changed_rows(lake: Lake, tables: dict[str, DataFrame], pages: DataFrame, before: int, now: int) -> DataFrame:
    """The rows of `corpus_changes` that are new or differ. `pages` are all those with text, with their verdicts.

    `before` is the round of the last curation, and `now` that of this one. An export of `before` may have the old
    row, so a change is dated later than that, also if no round has passed.
    """
    query = f"""
        select coalesce(n.url, o.url) as url, n.digest,
               if(n.last_round > {before}, n.last_round, {max(now, before + 1)}L) as changed_round,
               least(n.first_round, o.first_round) as first_round,
               n.always_opted_out is not false and o.always_opted_out is not false as always_opted_out,
               n.always_opted_out_itself is not false and o.always_opted_out_itself is not false
                   as always_opted_out_itself,
               n.always_restricted is not false and o.always_restricted is not false as always_restricted
        from ({_WANTED}) n full join $corpus_changes o on n.url = o.url
        where o.url is null or not n.digest <=> o.digest
    """
    return lake.query(query, pages=pages, histories=lake.query(_HISTORIES, **tables), **tables)
