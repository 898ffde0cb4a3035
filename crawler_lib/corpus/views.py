"""The views `corpus` and `exclusions`: which page stands for each document, and why the others are left out."""

from collections.abc import Collection

from crawler_lib.frontier.aliases import REDIRECT_ENDS
from crawler_lib.frontier.seed_views import with_seeds, without_secrets
from crawler_lib.frontier.views import PAGES_WITH_TEXT
from crawler_lib.records.curation import CORPUS_COLUMNS
from crawler_lib.settings.export import Keep
from crawler_lib.tables.sql import place, same_key
from crawler_lib.web.consent import AI_CRAWLER_BAN

LABELS = ("language", "language_score", "words", "quality_failures")
NEARLY_AS_FULL = 0.95
_STORED_GROUPS = "select distinct text_hash, group_id from $duplicates where text_hash != group_id"
# A document of format 1 has `noarchive` only among its directives.
OPTS_OUT = "(cardinality(opt_outs) > 0 or array_contains(directives, 'noarchive'))"
# It does so in its own words, and not only by closing its doors to other crawlers.
OPTS_OUT_ITSELF = f"""(
    coalesce($element_at(opt_outs, 1)['name'] != '{AI_CRAWLER_BAN}', false) or array_contains(directives, 'noarchive')
)"""
_FLAWS = {
    Keep.OPT_OUTS: f"case when {OPTS_OUT_ITSELF} then 'opt_out' end",
    Keep.AI_CRAWLER_BANS: f"case when {OPTS_OUT} and not {OPTS_OUT_ITSELF} then 'opt_out' end",
    Keep.RESTRICTED: "case when restricted then 'restricted' end",
    Keep.JUNK: "junk",
}
_NO_TEXT = "cast(null as string)"


def with_dedup_verdicts(
    pages: str = PAGES_WITH_TEXT,
    groups: str = _STORED_GROUPS,
    keep: Collection[str] = (),
    filtered: str = _NO_TEXT,
    preference: str | None = None,
) -> str:
    """A query for the pages with their labels, `group_id`, `canonical_url`, `copies`, `exclusion` and `is_kept`.

    `keep` names the exclusions that do not count. A text with no labels or group yet is a group of its own. A page
    for which the expression `filtered` is not null gives way to a duplicate for which it is null. Then the one
    with the least `preference` goes first.
    """
    grouped = f"""
        select p.*, coalesce(g.group_id, p.text_hash) as group_id
        from ({pages}) p left join ({groups}) g on p.text_hash = g.text_hash
    """
    # rel=canonical counts only where it names a page of the same group.
    votes = f"select group_id, {place('canonical')} as place, count(*) as votes from ({grouped}) p group by 1, 2"
    keep = {*keep, Keep.AI_CRAWLER_BANS} if Keep.OPT_OUTS in keep else keep
    unfit = ", ".join([*(why for word, why in _FLAWS.items() if word not in keep), _NO_TEXT])
    labelled = f"""
        select p.*, {", ".join(LABELS)}, characters, junk, repeated, coalesce({unfit}) as unfit,
               characters < {NEARLY_AS_FULL} * max(characters) over (partition by p.group_id) as is_cut,
               count(*) over (partition by p.group_id) as copies,
               {place("coalesce(p.landed_on, p.url)")} as landing, coalesce(v.votes, 0) as votes,
               coalesce(r.rank, 0) as rank, c.key_hi is not null as was_canonical
        from ({grouped}) p
        left join (select key_hi, key_lo from $duplicates where url = canonical_url) c on {same_key("p", "c")}
        left join $ranks r on {same_key("p", "r")}
        left join $labels l on p.text_hash = l.text_hash
        left join ({votes}) v on p.group_id = v.group_id and {place("p.url")} = v.place
    """
    # A shorter URL or a few more words are not enough to replace the group's present canonical one.
    order = f"""
        order by unfit is not null, ({filtered}) is not null, {f"{preference}," if preference else ""} votes desc,
                 landed_on is not null, coalesce(is_cut, false), url not like 'https%', round(rank, 2) desc,
                 was_canonical desc, characters desc nulls last, length(url), url
    """
    best = f"over (partition by group_id {order})"
    # Where near-duplicates stay, a page gives way only to one with its own text or target.
    among_same = "over (partition by group_id, {} " + order + ")"
    keeps_near = Keep.NEAR_DUPLICATES in keep
    of_text, of_target = (
        among_same.replace("{}", name, 1) if keeps_near else best for name in ("text_hash", "landing")
    )
    compared = f"""
        select p.*, first_value(url) {best} as canonical_url,
               first_value(url) {of_text} != url and first_value(text_hash) {of_text} = text_hash as has_same_text,
               first_value(url) {of_target} != url and first_value(landing) {of_target} = landing as has_same_target
        from ({labelled}) p
    """
    duplicate = """
        case when url = canonical_url then null when has_same_text then 'same_text'
             when has_same_target then 'same_target' else 'near_duplicate' end
    """
    stays = f"{Keep.DUPLICATES in keep} or ({keeps_near} and not has_same_text and not has_same_target)"
    return f"""
        select p.* except (unfit, is_cut, landing, votes, was_canonical, has_same_text, has_same_target),
               coalesce(unfit, {duplicate}, {", ".join(_FLAWS.values())}) as exclusion,
               unfit is null and (url = canonical_url or {stays}) as is_kept
        from ({compared}) p
    """


def described(pages: str) -> str:
    """A query for `pages` with their `seed`, `metadata` and `scores`."""
    return f"select p.*, s.scores from ({with_seeds(pages)}) p left join $scores s on p.text_hash = s.text_hash"


def corpus_rows(kept: str, with_text: bool = True) -> str:
    """A query for the rows of `corpus`, from the pages that it keeps, which are `described`."""
    columns = [name for name in CORPUS_COLUMNS if name not in ("id", "changed_round", "text")]
    own = {"id": "p.text_hash as id", "changed_round": "c.changed_round", "text": "t.text" if with_text else None}
    selected = (f"p.{name}" if name in columns else own[name] for name in CORPUS_COLUMNS)
    return f"""
        select {", ".join(filter(None, selected))}
        from ({kept}) p left join $corpus_changes c on {without_secrets("p.url")} = c.url
        {"join $texts t on p.text_hash = t.text_hash" if with_text else ""}
    """


CORPUS = corpus_rows(described(f"select * from ({with_dedup_verdicts()}) p where is_kept"))

EXCLUSIONS = f"""
    select url, host, text_hash, exclusion, canonical_url, opt_outs
    from ({with_dedup_verdicts()}) p where exclusion is not null
"""

# The rows of `duplicates`, from the `verdicts` of `with_dedup_verdicts`: each page with text, and each redirect
# that ends at one.
DUPLICATE_ROWS = f"""
    select key_hi, key_lo, url, canonical_url, text_hash, group_id, exclusion from $verdicts
    union all
    select f.key_hi, f.key_lo, f.url, v.canonical_url, {_NO_TEXT}, v.group_id, 'redirect'
    from $frontier f
    join ({REDIRECT_ENDS}) e on {place("f.url")} = e.place
    join $verdicts v on {place("e.end_url")} = {place("v.url")}
    where f.status = 'redirected'
"""
