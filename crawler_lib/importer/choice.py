"""Chooses each URL's latest word among the captures of an import, and only one that is later than the crawl's."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.importer.terms import MAX_HOPS
from crawler_lib.records.vocabulary import Reason, Source
from crawler_lib.tables.columns import FRONTIER_COLUMNS, KEY, semi_join, struct_of
from crawler_lib.web.transitions import GONE_CODES


def with_originals(captures: DataFrame, originals: DataFrame | None) -> DataFrame:
    """Add `place`, the file and the number of the row that has a capture's body. A revisit's is among `originals`.

    A revisit whose original is not there stays only if it tells that other bodies are outdated.
    """
    is_revisit = F.col("source") == Source.STORE
    if originals is None:
        return captures.withColumns({"place": F.struct("file", "number"), "revisit": F.when(F.lit(False), _revisit())})
    names = originals.where(F.col("body_hash").isNotNull() & F.col("patch").isNull()).select(
        F.explode("warc_ids").alias("id"), F.struct("body_hash", "file", "number").alias("original")
    )
    wanted = captures.where(is_revisit).select("file", "number", F.posexplode("warc_ids").alias("surety", "id"))
    found = (
        wanted.join(names, "id", "inner")
        .groupBy("file", "number")
        .agg(F.min_by("original", "surety").alias("original"))
    )
    rows = captures.join(found, ["file", "number"], "left")
    is_found = F.col("original").isNotNull()
    place = F.when(is_found, F.struct("original.file", "original.number")).otherwise(F.struct("file", "number"))
    return rows.where(~is_revisit | is_found | F.col("error").isNotNull()).withColumns(
        {
            "place": place,
            "revisit": F.when(is_found, _revisit()),
            "body_hash": F.coalesce("original.body_hash", "body_hash"),
            "error": F.when(~is_found, F.col("error")),
        }
    )


def latest_words(captures: DataFrame, frontier: DataFrame, most_rows: int) -> DataFrame:
    """One capture for each URL that the import has news of, with its `stored` row if there is one.

    A page, a redirect and a "gone" are words on a URL, and the latest wins. A body that is not whole is none.
    """
    known = semi_join(frontier, captures.select(*KEY), most_rows).select(
        *KEY, struct_of(FRONTIER_COLUMNS).alias("stored")
    )
    is_page, is_outdating = F.col("body_hash").isNotNull(), F.col("error").eqNullSafe(Reason.OUTDATED)
    # A crawled copy has no digest to compare with.
    has_other_body = F.bool_or(is_page).over(Window.partitionBy(*KEY)) | F.col("stored.has_site_files").isNotNull()
    rows = captures.join(known, KEY, "left").withColumn("counts", ~is_outdating | has_other_body).where("counts")
    is_word = F.col("error").isNull() | is_outdating
    order = (F.desc(is_word), F.desc("fetched_at"), F.desc(is_page), "body_hash", "file", "number")
    latest = rows.withColumn("rank", F.row_number().over(Window.partitionBy(*KEY).orderBy(*order))).where("rank = 1")
    word_at = _stored_word_at()
    is_later = is_word & F.coalesce(F.col("fetched_at") > word_at, F.lit(True))
    return latest.where(F.col("stored").isNull() | (is_later & ~F.col("stored.reason").eqNullSafe(Reason.FORGOTTEN)))


def by_file(latest: DataFrame, files: DataFrame) -> DataFrame:
    """For each `file` of pages: the rows of `Chosen` to keep, and the `HostFiles` of their hosts."""
    chosen = F.struct("place.number", F.col("file").alias("captured_in"), "stored", "revisit")
    hosts = latest.groupBy(F.col("place.file").alias("file"), "host").agg(F.collect_list(chosen).alias("chosen"))
    return (
        hosts.join(files, "host", "left")
        .groupBy("file")
        .agg(F.flatten(F.collect_list("chosen")).alias("chosen"), F.collect_list("files").alias("hosts"))
    )


def host_files(wanted: DataFrame, archived: DataFrame | None, hosts: DataFrame, most_rows: int) -> DataFrame:
    """The `files` of the `wanted` hosts, as a `HostFiles`. `archived` has the rows of `site_files`, if any."""
    rows = wanted.join(semi_join(hosts, wanted, most_rows).select("host", "robots", "tdm", "licenses"), "host", "left")
    if archived is None:
        return rows.select("host", F.struct("host", "robots", "tdm", "licenses").alias("files"))
    file = struct_of(archived.columns).alias("file")
    reached = own = semi_join(archived, wanted, most_rows).select("host", file)
    for _ in range(MAX_HOPS):
        licenses = F.regexp_extract_all(F.coalesce("file.rules", F.lit("")), F.lit(r"(?m)^license: (\S+)"))
        named = reached.select("host", F.explode(F.array_append(licenses, F.col("file.redirect_to"))).alias("url"))
        reached = named.distinct().join(archived.select("url", file), "url", "inner").select("host", "file")
        own = own.union(reached)
    rows = rows.join(own.groupBy("host").agg(F.collect_set("file").alias("archived")), "host", "left")
    return rows.select("host", F.struct("host", "archived", "robots", "tdm", "licenses").alias("files"))


def _revisit() -> Column:
    return F.struct(*KEY, "url", "host", "fetched_at", "headers", "restricted")


def _stored_word_at() -> Column:
    """When the crawl last learnt what a URL holds. It is null if no request has told."""
    was_refused = F.col("stored.http_status").isin(401, 402, 403, *GONE_CODES)
    only_unwanted = F.col("stored.reason").eqNullSafe(Reason.NOT_HTML) & F.col("stored.changed_at").isNull()
    return F.when(~only_unwanted, F.greatest("stored.checked_at", F.when(was_refused, F.col("stored.fetched_at"))))
