"""A round's staged output as one row of counts, for the gate. It is one statement, since each is slow to plan."""

from pyspark.sql import DataFrame

from crawler_lib.records.vocabulary import IN_FRONTIER
from crawler_lib.tables.columns import semi_join_prefiltered

PAGE_COLUMNS = ("key_hi", "key_lo", "fetched_at", "kind", "source", "body_hash", "redirect_to", "error", "http_status")
DOCUMENT_COLUMNS = ("key_hi", "key_lo", "fetched_at", "reason", "text_hash", "change", "gist")

# Each row of the output gives a name, and the flags that hold for it. Rows that have to agree give the same name.
# A name is null if a part of its key is.
_REQUEST = "concat('request ', key_hi, ' ', key_lo, ' ', fetched_at)"
_TEXT = "concat('text ', text_hash)"
_HAS_BODY = "(body_hash is not null and source = 'web')"
_IS_READABLE = f"(kind in {tuple(map(str, IN_FRONTIER))} and ({_HAS_BODY} or redirect_to is not null))"
_IS_ERROR = "error not in ('not_html', 'too_large', 'not_a_listing') or http_status >= if(kind = 'page', 400, 500)"
_GIVES_A_TEXT = "text_hash is not null and not (change <=> 0 and gist is null)"  # and does not keep the one it had


def _flags(**conditions: str) -> str:
    return f"array({', '.join(f'''if({condition}, '{flag}', null)''' for flag, condition in conditions.items())})"


_OF_PAGE = _flags(
    request="true",
    page=f"kind = 'page' and {_HAS_BODY}",
    readable=_IS_READABLE,
    error=_IS_ERROR,
    lost="error = 'parser_crash'",
)
_OF_DOCUMENT = _flags(document="true", empty="reason = 'no_text'", crash="reason = 'parser_crash'")
_OCCURRENCES = f"""
    select if({_IS_READABLE}, {_REQUEST}, 'other') as name, {_OF_PAGE} as flags from {{pages}}
    union all select inline(slice(
        array(struct({_REQUEST} as name, {_OF_DOCUMENT} as flags), struct({_TEXT} as name, array('wanted') as flags)),
        1, if({_GIVES_A_TEXT}, 2, 1)
    )) from {{documents}}
    union all select {_TEXT}, array('staged') from {{texts}}
    union all select {_TEXT}, array('earlier') from {{earlier}}
    union all select if(url is null, null, concat('url ', key_hi, ' ', key_lo)),
                     {_flags(url="true", unread="status = 'fetched'")} from {{urls}}
    union all select concat('host ', host), {_flags(host="true", impossible="queued < 0 or queued > known")}
              from {{hosts}}
"""
_FLAGS = "request page readable error lost document empty crash wanted staged earlier url unread host impossible"
_MEASURES = f"""
    select count_if(name is null) as missing_keys,
           count_if(url > 1) as repeated_urls,
           count_if(host > 1) as repeated_hosts,
           count_if(readable != document or document > 1 or unread > 0) as pages_without_one_outcome,
           count_if(wanted > 0 and staged = 0) as missing_texts,
           count_if(wanted > 0 and earlier = 0) as new_texts,
           sum(impossible) as impossible_queues, sum(request) as requests, sum(page) as pages, sum(error) as errors,
           sum(empty) as empty_pages, sum(lost) as crashed_requests, sum(crash) as crashed_pages,
           sum(wanted) as pages_with_text
    from (
        select name, {", ".join(f"count_if(array_contains(flags, '{flag}')) as {flag}" for flag in _FLAGS.split())}
        from ({_OCCURRENCES}) group by name
    )
"""


def measures(
    pages: DataFrame,
    documents: DataFrame,
    texts: DataFrame,
    earlier_texts: DataFrame,
    urls: DataFrame,
    hosts: DataFrame,
    page_count: int,
) -> dict[str, int]:
    """Count a round's faults and pages.

    `urls` and `hosts` are the rows to be merged. No column that holds a body or a text is read.
    """
    earlier = semi_join_prefiltered(earlier_texts.select("text_hash"), texts.select("text_hash"), page_count)
    frames = {"pages": pages, "documents": documents, "texts": texts, "earlier": earlier, "urls": urls, "hosts": hosts}
    (row,) = pages.sparkSession.sql(_MEASURES, None, **frames).collect()
    return {name: count or 0 for name, count in row.asDict().items()}
