"""Finds what would keep an erased page alive: its copies, and the images that were fetched for it."""

from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.corpus.near_duplicates import both_ways
from crawler_lib.erasure.target import MAX_TARGETS
from crawler_lib.erasure.task import covered_rows, covering_marks
from crawler_lib.errors import InputError
from crawler_lib.records.vocabulary import Kind
from crawler_lib.tables.columns import KEY
from crawler_lib.tables.lake import Lake
from crawler_lib.web.forgotten import PATTERN, Forgotten, forgotten, mark_of

MOST_LISTED = 1_000
_IS_HOME_PAGE = "url rlike '^https?://[^/]*/$'"


@dataclass(frozen=True)
class Related:
    matched: set[str]  # the marks that cover a known URL
    copies: list[str]  # on the same domain, and to be erased too
    other_copies: list[str]  # the first of those that stay
    parts: list[str]  # also to be erased: images that no other page names, and what is stored under another URL


def find_related(lake: Lake, marks: tuple[str, ...]) -> Related:
    gone = forgotten(marks)
    with lake.tuned_for(0):
        frontier = lake.snapshot("frontier").select(
            *KEY, "url", "domain", "text_hash", "kind", "final_url", "read_round"
        )
        theirs = _covered(frontier, gone).localCheckpoint()
        # Every version counts. A document has the URL that gave it, and not one that redirects there.
        documents = _covered(lake.snapshot("documents").select(*KEY, "url", "text_hash"), gone).localCheckpoint()
        urls = theirs.select("url").union(documents.select("url"))
        matched = {row.mark for row in urls.mapInArrow(partial(covering_marks, gone), "mark string").collect()}
        copies = _copies(lake, documents, frontier, theirs).localCheckpoint()
        own = _urls(copies.where("goes"))
        others = [row.url for row in copies.where("not goes").orderBy("url").limit(MOST_LISTED).collect()]
        parts = _images(lake, frontier, forgotten((*marks, *map(mark_of, own))))
        if patterns := tuple(mark for mark in marks if mark.startswith(PATTERN)):
            # What a temporary redirect gave is found by its URL's key, which a pattern lacks.
            landed = lake.snapshot("documents").where("landed_on is not null").select(KEY)
            redirected = theirs.join(landed.join(documents, KEY, "left_anti"), KEY, "left_semi")
            parts += _urls(_covered(redirected, forgotten(patterns)))
        return Related(matched, own, others, parts)


def _covered(rows: DataFrame, gone: Forgotten) -> DataFrame:
    return rows.where(F.col("url").rlike(gone.pattern)).mapInArrow(partial(covered_rows, gone), rows.schema)


def _copies(lake: Lake, documents: DataFrame, frontier: DataFrame, theirs: DataFrame) -> DataFrame:
    """The pages with the same text, or nearly. An error page is no copy of another.

    A copy `goes` if it is on the same domain, unless it is a home page, which a site may serve under any path.
    """
    replaced = lake.snapshot("replacements").join(documents, KEY, "left_semi").select(*KEY, "old_text_hash")
    texts = documents.select(*KEY, "text_hash").union(replaced)
    texts = texts.join(frontier.select(*KEY, F.col("domain").alias("erased_domain")), KEY, "inner")
    junk = lake.snapshot("labels").where("junk is not null")
    texts = texts.select("text_hash", "erased_domain").join(junk, "text_hash", "left_anti")
    near = texts.join(both_ways(lake.snapshot("near_pairs")), "text_hash", "inner")
    texts = texts.union(near.select("other_hash", "erased_domain")).distinct()
    staying = frontier.join(theirs.select(KEY).union(documents.select(KEY)), KEY, "left_anti")
    goes = F.expr(f"bool_or(domain = erased_domain and not {_IS_HOME_PAGE}) as goes")
    return staying.join(texts, "text_hash", "inner").groupBy("url").agg(goes)


def _images(lake: Lake, frontier: DataFrame, gone: Forgotten) -> list[str]:
    """Those that `gone` does not cover, with the images that only they redirect to."""
    fetched = frontier.where(F.col("kind") == Kind.IMAGE)
    if fetched.isEmpty():
        return []
    named = lake.snapshot("documents").selectExpr(*KEY, "round", "explode(listed) as one").where("one.kind = 'image'")
    named = named.select(*KEY, F.col("round").alias("read_round"), "one.url")
    theirs = _covered(frontier, gone)
    current = frontier.join(theirs, KEY, "left_anti")
    of_others = named.join(current.select(*KEY, "read_round"), [*KEY, "read_round"], "left_semi").select("url")
    of_theirs = named.join(theirs.select(KEY), KEY, "left_semi").select("url")

    def with_targets(urls: DataFrame) -> DataFrame:
        targets = fetched.join(urls, "url", "left_semi").select(F.col("final_url").alias("url"))
        return urls.union(targets.join(fetched, "url", "left_semi"))

    only_theirs = with_targets(of_theirs).subtract(with_targets(of_others))
    return _urls(only_theirs.subtract(_covered(only_theirs, gone)))


def _urls(rows: DataFrame) -> list[str]:
    urls = sorted(row.url for row in rows.limit(MAX_TARGETS + 1).collect())
    if len(urls) > MAX_TARGETS:
        raise InputError(
            f"Over {MAX_TARGETS:,} single URLs would go too, such as {urls[0]}. Add a domain that covers them, or "
            "forget a part at a time. Nothing was changed."
        )
    return urls
