"""What was added, changed and removed between the end of round `since` and the end of round `until`."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crawler_lib.frames.columns import KEY
from crawler_lib.records.vocabulary import Kind, Reason, Status

ADDED, CHANGED, REMOVED = "added", "changed", "removed"


def changed_content(
    documents: DataFrame, removals: DataFrame, frontier: DataFrame, texts: DataFrame, since: int, until: int | None
) -> DataFrame:
    rows = page_changes(documents, removals, frontier, since, until).where(F.col("change").isNotNull())
    rows = rows.join(texts.select("text_hash", "text"), "text_hash", "left")
    amount = F.when(F.col("change") == CHANGED, F.col("amount")).alias("amount")
    return rows.select("url", "host", "change", amount, "round", "old_text_hash", "text_hash", "text")


def page_changes(
    documents: DataFrame, removals: DataFrame, frontier: DataFrame, since: int, until: int | None
) -> DataFrame:
    """Pages with a new document or none. `change` is null if the content is the same, and `new_terms` may be true."""
    said = F.struct("text_hash", "fields")
    terms = F.struct(F.size("opt_outs") > 0, "restricted")
    rows = _two_versions(
        documents, removals, frontier, since, until, F.struct(said.alias("said"), terms.alias("terms"))
    )
    old_text, text = F.col("old.said.text_hash"), F.col("new.said.text_hash")
    change = (
        F.when(old_text.isNull() & text.isNotNull(), ADDED)
        .when((old_text.isNotNull() | F.col("was_erased")) & text.isNull(), REMOVED)
        .when(text.isNotNull() & F.col("was_edited") & (F.col("old.said") != F.col("new.said")), CHANGED)
    )
    return rows.select(
        *KEY,
        "url",
        "host",
        "round",
        "amount",
        change.alias("change"),
        old_text.alias("old_text_hash"),
        text.alias("text_hash"),
        F.coalesce(F.col("old.terms") != F.col("new.terms"), F.lit(False)).alias("new_terms"),
    )


def changed_links(
    documents: DataFrame, removals: DataFrame, frontier: DataFrame, since: int, until: int | None
) -> DataFrame:
    """A link has changed if its text or its nofollow has."""
    unendorsed = F.array_contains("directives", "nofollow")
    links = F.transform(
        "links",
        lambda one: F.struct(
            one["url"].alias("target"), one["text"].alias("anchor"), (one["nofollow"] | unendorsed).alias("nofollow")
        ),
    )
    pages = _two_versions(documents, removals, frontier, since, until, links)

    def only_in(side: str, other: str) -> DataFrame:
        link = F.explode(F.array_except(side, F.coalesce(other, F.array()))).alias(side)
        return pages.select(F.col("url").alias("source"), "round", link).withColumn("target", F.col(f"{side}.target"))

    rows = only_in("old", "new").join(only_in("new", "old"), ["source", "round", "target"], "full")
    change = F.when(F.col("old").isNull(), ADDED).when(F.col("new").isNull(), REMOVED).otherwise(CHANGED)
    link = F.coalesce("new", "old")
    return rows.select(
        "source",
        "target",
        change.alias("change"),
        "round",
        *(link[name].alias(name) for name in ("anchor", "nofollow")),
    )


def _two_versions(
    documents: DataFrame, removals: DataFrame, frontier: DataFrame, since: int, until: int | None, content: Column
) -> DataFrame:
    """For each page that anything happened to in between: its `old` and `new` content, or null where it had none."""
    pages = documents.where((F.col("kind") == Kind.PAGE) & (F.col("status") != Status.FAILED))
    events = pages.select(*KEY, "round", "change", content.alias("content"))
    events = events.unionByName(removals.select(*KEY, "round", "reason"), allowMissingColumns=True)
    events = events if until is None else events.where(F.col("round") <= until)
    is_later = F.col("round") > since
    versions = (
        events.join(events.where(is_later).select(KEY), KEY, "left_semi")
        .groupBy(*KEY)
        .agg(
            F.max_by("content", F.when(~is_later, F.col("round"))).alias("old"),
            F.max_by("content", "round").alias("new"),
            F.max("round").alias("round"),
            # The page led to what was forgotten, and so its old document is gone too.
            F.bool_or(is_later & (F.col("reason") == Reason.FORGOTTEN)).alias("was_erased"),
            F.least(F.sum(F.when(is_later, F.coalesce("change", F.lit(1.0)))), F.lit(1.0)).alias("amount"),
        )
    )
    # A text can differ though the page was not edited: another extractor read it.
    return versions.withColumn("was_edited", F.col("amount") > 0).join(
        frontier.select(*KEY, "url", "host"), KEY, "inner"
    )
