"""Brings the reducer's inputs together in Spark. No rule of the frontier is here: it only spares Python some rows.

Each input is a frame with `host`, `domain`, a key if it is about one URL, and a column of its own that `input` names.
"""

from collections.abc import Sequence
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from crawler_lib.frontier.merge.inputs import HostEvent, Reading
from crawler_lib.frontier.merge.urls import BY_WHERE_IT_WAS_FOUND
from crawler_lib.records.arrow import schema_of
from crawler_lib.records.work import FoundUrl
from crawler_lib.tables.columns import FRONTIER_COLUMNS, HOST_COLUMNS, KEY, semi_join, semi_join_prefiltered

_NO_KEY = ("cast(null as long) as key_hi", "cast(null as long) as key_lo")
_LINK_COLUMNS = schema_of(FoundUrl).names
# All that `urls.update_url` could make something of. Most links are to known pages, and meet none of these.
_MAY_CHANGE = f"""
    links is null or stored is null or links.depth < stored.depth or links.depth = 0 or links.kind != 'page'
    or links.found_via = 'redirect' or links.modified_at > coalesce(stored.checked_at, timestamp_seconds(0))
    or stored.reason in {tuple(map(str, BY_WHERE_IT_WAS_FOUND))}
"""


def outcomes_input(outcomes: DataFrame) -> DataFrame:
    """From rows of `Outcome`. One that is only a find is a link."""
    return outcomes.selectExpr(
        *(f"entry.{name}" for name in ("host", "domain", *KEY)),
        "if(only_found, 'links', 'outcomes') as input",
        "if(only_found, null, struct(step, entry)) as outcomes",
        f"if(only_found, {_struct(_LINK_COLUMNS, 'entry.')}, null) as links",
    )


def rows_input(rows: DataFrame) -> DataFrame:
    """From whole new rows of the frontier."""
    return _about_url(rows, "outcomes", f"struct(0L as step, {_struct(FRONTIER_COLUMNS)} as entry)")


def links_input(links: DataFrame) -> DataFrame:
    return _about_url(links, "links", _struct(_LINK_COLUMNS))


def readings_input(documents: DataFrame) -> DataFrame:
    """From documents. They need a `domain` only if their hosts are not stored, and a `round` if they are reparsed."""
    columns = documents.columns
    reading = _struct([name for name in Reading._fields if name in columns])
    return _about_url(documents, "readings", reading, "domain" if "domain" in columns else "cast(null as string)")


def snapshots_input(snapshots: DataFrame) -> DataFrame:
    return _about_host(snapshots, "snapshots", "struct(step, state, outbox)", of="state.")


def events_input(hosts: DataFrame, event: HostEvent) -> DataFrame:
    return _about_host(hosts, "events", f"'{event}'")


def seeds_input(rows: DataFrame) -> DataFrame:
    """From rows of the frontier."""
    return _about_host(rows.where("depth = 0"), "seeds", "struct(url, final_url)")


def new_seeds(inputs: DataFrame) -> list[DataFrame]:
    """The seeds among the inputs about URLs."""
    urls = {
        "links": "links.depth, links.url, cast(null as string) as final_url",
        "outcomes": "outcomes.entry.depth, outcomes.entry.url, outcomes.entry.final_url",
    }
    present = (columns.split(", ") for name, columns in urls.items() if name in inputs.columns)
    return [seeds_input(inputs.selectExpr("host", "domain", *columns)) for columns in present]


def file_requests(inputs: DataFrame) -> DataFrame:
    """What the snapshots among the inputs address to hosts in other slots."""
    return _about_host(
        inputs.selectExpr("explode(snapshots.outbox) as request"), "file_requests", "request", "request."
    )


def fresh_patterns(inputs: DataFrame, texts: DataFrame, rows: int) -> DataFrame:
    """The pattern of each new page among the inputs that is the first in the crawl with its gist."""
    is_new = "readings.pattern is not null and readings.change is null and readings.gist is not null"
    pages = inputs.where(is_new).selectExpr(
        "host", "domain", "readings.gist", "readings.fetched_at", "readings.pattern"
    )
    seen = semi_join_prefiltered(texts.select("gist"), pages.select("gist"), rows)
    firsts = pages.sparkSession.sql(
        """
        select min(struct(fetched_at, host, domain, pattern)) as page
        from {pages} p left anti join {seen} s using (gist) group by gist
        """,
        pages=pages,
        seen=seen,
    )
    return _about_host(firsts, "fresh_patterns", "page.pattern", of="page.")


def with_stored_urls(inputs: DataFrame, frontier: DataFrame, rows: int) -> DataFrame:
    """Add each URL's `stored` row, and drop the links that cannot change it."""
    stored = semi_join(frontier, inputs.select(*KEY), rows).selectExpr(*KEY, f"{_struct(FRONTIER_COLUMNS)} as stored")
    joined = inputs.join(stored, KEY, "left")
    return joined.where(_MAY_CHANGE) if "links" in inputs.columns else joined


def with_stored_hosts(inputs: DataFrame, hosts: DataFrame, named: DataFrame, rows: int) -> DataFrame:
    """Add the rows of the `named` hosts, which keep their domains. Rows with one `together` need the same task."""
    stored = semi_join(hosts, named, rows)
    inputs = inputs.join(stored.selectExpr("host", "domain as stored_domain"), "host", "left")
    inputs = inputs.selectExpr(
        "* except (domain, stored_domain)",
        "coalesce(stored_domain, domain) as domain",
        "if(stored_domain is null, domain, host) as together",
    )
    own_rows = _about_host(stored, "stored_host", _struct(HOST_COLUMNS))
    return union_of([inputs, own_rows.selectExpr("*", "host as together")])


def domain_counts(hosts: DataFrame) -> DataFrame:
    counts = "array(count(*), count_if(seeded), count_if(seeded or fresh > 0)) as domain_counts"
    return hosts.sparkSession.sql(f"select domain, {counts} from {{hosts}} group by domain", hosts=hosts)


def in_lists(rows: DataFrame) -> DataFrame:
    """Put each struct in a list of one. To give Python a null struct, Spark writes a null for each of its fields."""
    structs = {one.name for one in rows.schema if isinstance(one.dataType, StructType)}
    return rows.selectExpr(
        *(f"if({name} is null, null, array({name})) as {name}" if name in structs else name for name in rows.columns)
    )


def union_of(inputs: Sequence[DataFrame]) -> DataFrame:
    return reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), inputs)


def _about_url(rows: DataFrame, name: str, value: str, domain: str = "domain") -> DataFrame:
    return rows.selectExpr("host", f"{domain} as domain", *KEY, f"'{name}' as input", f"{value} as {name}")


def _about_host(rows: DataFrame, name: str, value: str, of: str = "") -> DataFrame:
    return rows.selectExpr(f"{of}host", f"{of}domain", *_NO_KEY, f"'{name}' as input", f"{value} as {name}")


def _struct(names: Sequence[str], of: str = "") -> str:
    return f"struct({', '.join(f'{of}`{name}`' for name in names)})"
