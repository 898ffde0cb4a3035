"""The views of what was added, changed and removed between the end of round `since` and the end of round `until`."""

from crawler_lib.tables.sql import same_key

_VERSIONS = "select * from $documents where kind = 'page' and status != 'failed'"


def changed_content(since: int, until: int | None) -> str:
    return f"""
        select url, host, change, case when change = 'changed' then amount end as amount, c.round, old_text_hash,
               c.text_hash, text
        from ({page_changes(since, until)}) c left join $texts t on c.text_hash = t.text_hash
        where change is not null
    """


def page_changes(since: int, until: int | None) -> str:
    """A query for the pages that got a new document or lost theirs. `change` is null if the content is the same."""
    # A text can differ though the page was not edited, because another extractor read it. Its `amount` is then 0.
    return f"""
        select s.key_hi, s.key_lo, s.url, s.host, s.round, s.amount,
               case when o.text_hash is null and n.text_hash is not null then 'added'
                    when (o.text_hash is not null or was_erased) and n.text_hash is null then 'removed'
                    when s.amount > 0 and (o.text_hash != n.text_hash or o.fields != n.fields)
                         and n.text_hash is not null then 'changed' end as change,
               o.text_hash as old_text_hash, n.text_hash
        from ({_spans(since, until)}) s
        left join ({_VERSIONS}) o on {same_key("s", "o")} and s.old_round = o.round
        left join ({_VERSIONS}) n on {same_key("s", "n")} and s.round = n.round
    """


def changed_links(since: int, until: int | None) -> str:
    """A link has changed if its text or its nofollow has."""

    def links_in(round_column: str) -> str:
        return f"""
            select source, round, link['url'] as target, link['text'] as anchor,
                   link['nofollow'] or array_contains(directives, 'nofollow') as nofollow
            from (
                select s.url as source, s.round, d.directives, $explode(d.links) as link
                from ({_spans(since, until)}) s
                join ({_VERSIONS}) d on {same_key("s", "d")} and s.{round_column} = d.round
            ) l
        """

    return f"""
        select coalesce(n.source, o.source) as source, coalesce(n.target, o.target) as target,
               case when o.target is null then 'added'
                    when n.target is null then 'removed' else 'changed' end as change,
               coalesce(n.round, o.round) as round, coalesce(n.anchor, o.anchor) as anchor,
               coalesce(n.nofollow, o.nofollow) as nofollow
        from ({links_in("old_round")}) o
        full join ({links_in("round")}) n on o.source = n.source and o.target = n.target
        where o.target is null or n.target is null or o.anchor != n.anchor or o.nofollow != n.nofollow
    """


def _spans(since: int, until: int | None) -> str:
    """For each page with an event after `since`: the `old_round` of its last event until then, and its last `round`.

    `was_erased` means that the page led to something forgotten, so that its old document is gone too.
    """
    later = f"round > {int(since)}"
    return f"""
        select e.*, f.url, f.host from (
            select key_hi, key_lo, max(case when not {later} then round end) as old_round, max(round) as round,
                   bool_or({later} and reason = 'forgotten') as was_erased,
                   least(sum(case when {later} then coalesce(change, 1) end), 1) as amount
            from (
                select key_hi, key_lo, round, change, cast(null as string) as reason from ({_VERSIONS}) d
                union all select key_hi, key_lo, round, cast(null as double), reason from $removals
            ) e
            where {"true" if until is None else f"round <= {int(until)}"}
            group by key_hi, key_lo
        ) e join $frontier f on {same_key("e", "f")}
        where e.{later}
    """
