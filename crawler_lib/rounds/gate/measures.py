"""A round's staged output as one row of counts, for the gate. It is one query, since each costs a second to plan."""

from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crawler_lib.records.vocabulary import IN_FRONTIER, Kind, Reason, Source, Status
from crawler_lib.tables.columns import KEY, among_far_more


def measures(
    pages: DataFrame,
    documents: DataFrame,
    texts: DataFrame,
    earlier_texts: DataFrame,
    urls: DataFrame,
    hosts: DataFrame,
    most_rows: int,
) -> DataFrame:
    """Count a round's faults and pages.

    `urls` and `hosts` are the rows to be merged. No column that holds a body or a text is read.
    """
    has_body = F.col("body_hash").isNotNull() & (F.col("source") == Source.WEB)
    is_page = (F.col("kind") == Kind.PAGE) & has_body
    is_readable = F.col("kind").isin(*IN_FRONTIER) & (has_body | F.col("redirect_to").isNotNull())
    failed = F.col("error").isNotNull() & ~F.col("error").isin(Reason.NOT_HTML, Reason.TOO_LARGE, Reason.NOT_A_LISTING)
    is_error = failed | (F.col("http_status") >= F.when(F.col("kind") == Kind.PAGE, 400).otherwise(500))
    is_lost, crashed = F.col("error") == Reason.PARSER_CRASH, F.col("reason") == Reason.PARSER_CRASH
    request = _name("request", *KEY, "fetched_at")
    keeps_its_text = F.col("change").eqNullSafe(0) & F.col("gist").isNull()
    hashes = documents.where(~keeps_its_text).select("text_hash").dropna()
    request_or_other = F.when(is_readable, request).otherwise("other")
    text, url = _name("text", "text_hash"), F.when(F.col("url").isNotNull(), _name("url", *KEY))
    # A document stands for its request and for its text. One scan gives both, since on S3 each costs requests.
    named = documents.select("reason", F.posexplode(F.array(request, F.when(~keeps_its_text, text))))
    is_own, is_empty = F.col("pos") == 0, F.col("reason") == Reason.NO_TEXT
    named = named.where(is_own | F.col("col").isNotNull())
    impossible = (F.col("queued") < 0) | (F.col("queued") > F.col("known"))
    occurrences = [
        _flagged(
            pages, request_or_other, request=True, page=is_page, readable=is_readable, error=is_error, lost=is_lost
        ),
        _flagged(named, F.col("col"), document=is_own, empty=is_own & is_empty, wanted=~is_own, crash=is_own & crashed),
        _flagged(texts, text, staged=True),
        _flagged(among_far_more(earlier_texts.select("text_hash"), hashes, most_rows), text, earlier=True),
        _flagged(urls, url, url=True, unread=F.col("status") == Status.FETCHED),
        _flagged(hosts, _name("host", "host"), host=True, impossible=impossible),
    ]
    rows = reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), occurrences)
    each = rows.groupBy("name").agg(*(F.count_if(flag).alias(flag) for flag in rows.columns[1:]))
    not_one_outcome = (F.col("readable") != F.col("document")) | (F.col("document") > 1) | (F.col("unread") > 0)
    return each.agg(
        F.count_if(F.col("name").isNull()).alias("missing_keys"),
        F.count_if(F.col("url") > 1).alias("repeated_urls"),
        F.count_if(F.col("host") > 1).alias("repeated_hosts"),
        F.count_if(not_one_outcome).alias("pages_without_one_outcome"),
        F.count_if((F.col("wanted") > 0) & (F.col("staged") == 0)).alias("missing_texts"),
        F.count_if((F.col("wanted") > 0) & (F.col("earlier") == 0)).alias("new_texts"),
        *(F.coalesce(F.sum(flag), F.lit(0)).alias(name) for flag, name in _SUMS.items()),
    )


_SUMS = {
    "impossible": "impossible_queues",
    "request": "requests",
    "page": "pages",
    "error": "errors",
    "empty": "empty_pages",
    "lost": "crashed_requests",
    "crash": "crashed_pages",
    "wanted": "pages_with_text",
}


def _name(kind: str, *key: str) -> Column:
    """A label for a row from its kind and key. It is null if any part of the key is."""
    return F.concat(F.lit(kind), *(F.concat(F.lit(" "), F.col(part).cast("string")) for part in key))


def _flagged(rows: DataFrame, name: Column, **flags: Column | bool) -> DataFrame:
    return rows.select(name.alias("name"), *(F.lit(value).alias(flag) for flag, value in flags.items()))
