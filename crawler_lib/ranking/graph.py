"""The graph that is ranked, one step of PageRank on it, and the rows of `ranks`.

A graph is `nodes` with a `node` each, and `edges` with a `source`, a `target` and a `weight`.
"""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.frontier.aliases import resolved
from crawler_lib.frontier.link_views import LINKS
from crawler_lib.records.vocabulary import Kind
from crawler_lib.tables.columns import KEY, without_scheme
from crawler_lib.web.rank import DAMPING, LEAST_RANK

_ALIASES = "select * from $aliases"
# The links that pass on rank, between the URLs that they count for.
COUNTED_LINKS = resolved(
    resolved(f"select * from ({LINKS}) l where not nofollow", "source", _ALIASES), "target", _ALIASES
)


def known_pages(frontier: DataFrame, aliases: DataFrame) -> DataFrame:
    """All known pages, fetched or not. One with `counts_for` is not a node of the graph."""
    pages = frontier.where(F.col("kind") == Kind.PAGE).select(*KEY, "url", "host")
    pages = pages.join(aliases, without_scheme("url") == F.col("place"), "left")
    return pages.select(*KEY, "url", "host", F.col("end_url").alias("counts_for"), _node("url").alias("node"))


def page_nodes(pages: DataFrame) -> DataFrame:
    return pages.where(F.col("counts_for").isNull()).select("node", "host")


def page_edges(links: DataFrame, nodes: DataFrame) -> DataFrame:
    edges = links.select(_node("source").alias("source"), _node("target").alias("target"))
    for end in ("source", "target"):
        edges = edges.join(nodes.select(F.col("node").alias(end)), end, "left_semi")
    return (
        edges.where(F.col("source") != F.col("target"))
        .distinct()
        .select("source", "target", F.lit(1.0).alias("weight"))
    )


def host_nodes(nodes: DataFrame) -> DataFrame:
    return nodes.select(F.xxhash64("host").alias("node")).distinct()


def links_from_hosts(links: DataFrame, pages: DataFrame) -> DataFrame:
    """How many links each host has to each page. Counting comes before any join, since a site repeats most links."""
    source = F.xxhash64(F.regexp_extract("source", r"^https?://(\[[^\]]*\]|[^/:]*)", 1)).alias("source")
    followed = links.where(~F.col("nofollow") & (F.col("source") != F.col("target")))
    counts = followed.groupBy(source, _node("target").alias("linked")).agg(F.sum(F.lit(1.0)).alias("weight"))
    ends = pages.select(F.col("node").alias("linked"), _node(F.coalesce("counts_for", "url")).alias("node"))
    targets = counts.join(ends, "linked", "inner").join(page_nodes(pages), "node", "inner")
    return targets.select("source", F.col("node").alias("target"), "host", "weight")


def host_edges(inbound: DataFrame) -> DataFrame:
    """The edges between hosts, weighted by their number of links, from `links_from_hosts`."""
    across = inbound.withColumn("target", F.xxhash64("host")).where(F.col("source") != F.col("target"))
    return across.groupBy("source", "target").agg(F.sum("weight").alias("weight"))


def shares(edges: DataFrame) -> DataFrame:
    share = DAMPING * F.col("weight") / F.sum("weight").over(Window.partitionBy("source"))
    return edges.select("source", "target", share.alias("share"))


def first_ranks(nodes: DataFrame) -> DataFrame:
    return nodes.select("node", F.lit(LEAST_RANK).alias("rank"))


def step(nodes: DataFrame, ranks: DataFrame, edge_shares: DataFrame) -> DataFrame:
    flows = edge_shares.join(ranks.withColumnRenamed("node", "source"), "source", "inner")
    flows = flows.select(F.col("target").alias("node"), (F.col("rank") * F.col("share")).alias("rank"))
    return flows.union(first_ranks(nodes)).groupBy("node").agg(F.sum("rank").alias("rank"))


def with_inlinks(nodes: DataFrame, edges: DataFrame) -> DataFrame:
    counts = edges.groupBy(F.col("target").alias("node")).agg(F.sum("weight").cast("long").alias("count"))
    return nodes.join(counts, "node", "left").select("node", "host", F.coalesce("count", F.lit(0)).alias("inlinks"))


def spread_over_pages(counted: DataFrame, host_ranks: DataFrame, pages_per_host: float) -> DataFrame:
    """Divide each host's rank among its pages, by their inbound links."""
    share = (1 + F.col("inlinks")) / F.sum(1 + F.col("inlinks")).over(Window.partitionBy("host"))
    rows = counted.join(host_ranks.toDF("host_node", "rank"), F.xxhash64("host") == F.col("host_node"), "inner")
    return rows.select("node", (F.col("rank") * pages_per_host * share).alias("rank"))


def rank_rows(pages: DataFrame, counted: DataFrame, ranks: DataFrame) -> DataFrame:
    rows = pages.join(counted.drop("host").join(ranks, "node", "inner"), "node", "left")
    rank = F.coalesce("rank", F.lit(0.0))
    inlinks = F.coalesce("inlinks", F.lit(0))
    return rows.select(*KEY, "url", "host", rank.alias("rank"), inlinks.alias("inlinks"), "counts_for")


def _node(url: Column | str) -> Column:
    return F.xxhash64(without_scheme(url))
