"""Finds what would keep an erased page alive: its copies, and the images that were fetched for it."""

from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.corpus.near_duplicates import both_ways
from crawler_lib.erasure.target import MAX_TARGETS
from crawler_lib.erasure.task import covered_rows, first_covered
from crawler_lib.errors import InputError
from crawler_lib.records.vocabulary import Kind
from crawler_lib.tables.columns import KEY
from crawler_lib.tables.lake import Lake
from crawler_lib.web.forgotten import Forgotten, forgotten, mark_of

MOST_LISTED = 1_000


@dataclass(frozen=True)
class Related:
    matched: set[str]  # the marks that cover a known URL
    copies: list[str]  # on the same domain, and to be erased too
    other_copies: list[str]  # elsewhere, the first of them
    images: list[str]  # that no other page names


def find_related(lake: Lake, marks: tuple[str, ...]) -> Related:
    with lake.tuned_for(0):
        frontier = lake.snapshot("frontier").select(
            *KEY, "url", "domain", "text_hash", "kind", "final_url", "read_round"
        )
        theirs = _covered(frontier, forgotten(marks)).localCheckpoint()
        matched = theirs.select("url").mapInArrow(partial(first_covered, marks), "mark string").distinct().collect()
        copies = _copies(lake, theirs, frontier.join(theirs, KEY, "left_anti")).localCheckpoint()
        own = _urls(copies.where("is_of_same_domain"))
        others = copies.where("not is_of_same_domain").orderBy("url").limit(MOST_LISTED).collect()
        gone = forgotten((*marks, *map(mark_of, own)))
        return Related({row.mark for row in matched}, own, [row.url for row in others], _images(lake, frontier, gone))


def _covered(rows: DataFrame, gone: Forgotten) -> DataFrame:
    return rows.where(F.col("url").rlike(gone.pattern)).mapInArrow(partial(covered_rows, gone), rows.schema)


def _copies(lake: Lake, theirs: DataFrame, others: DataFrame) -> DataFrame:
    """The pages with the same text, or nearly. An error page is no copy of another."""
    junk = lake.snapshot("labels").where("junk is not null")
    texts = theirs.select("text_hash", F.col("domain").alias("erased_domain")).join(junk, "text_hash", "left_anti")
    near = texts.join(both_ways(lake.snapshot("near_pairs")), "text_hash", "inner").select(
        "other_hash", "erased_domain"
    )
    copies = others.join(texts.union(near).distinct(), "text_hash", "inner")
    return copies.groupBy("url").agg(F.expr("bool_or(domain = erased_domain) as is_of_same_domain"))


def _images(lake: Lake, frontier: DataFrame, gone: Forgotten) -> list[str]:
    fetched = frontier.where(F.col("kind") == Kind.IMAGE)
    if fetched.isEmpty():
        return []
    named = lake.snapshot("documents").selectExpr(*KEY, "round", "explode(listed) as one").where("one.kind = 'image'")
    named = named.select(*KEY, F.col("round").alias("read_round"), "one.url")
    theirs = _covered(frontier, gone)
    current = frontier.join(theirs, KEY, "left_anti")
    of_others = named.join(current.select(*KEY, "read_round"), [*KEY, "read_round"], "left_semi").select("url")
    only_theirs = named.join(theirs.select(KEY), KEY, "left_semi").select("url").subtract(of_others)
    targets = fetched.join(only_theirs, "url", "left_semi").select("final_url").dropna()
    return _urls(only_theirs.union(targets).distinct())


def _urls(rows: DataFrame) -> list[str]:
    urls = sorted(row.url for row in rows.limit(MAX_TARGETS + 1).collect())
    if len(urls) > MAX_TARGETS:
        raise InputError(
            f"Over {MAX_TARGETS:,} copies or images would go too, such as {urls[0]}. Add a pattern or a domain that "
            "covers them. Nothing was changed."
        )
    return urls
