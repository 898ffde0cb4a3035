"""Ranks the known pages, and writes `ranks`."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.frontier.aliases import ALIASES
from crawler_lib.frontier.link_views import LINKS
from crawler_lib.plurals import plural
from crawler_lib.ranking import graph as graphs
from crawler_lib.ranking.job import SCRATCH
from crawler_lib.ranking.pagerank import MAX_STEPS, TOLERANCE, pagerank
from crawler_lib.storage.parquet import read_table
from crawler_lib.storage.store import Store
from crawler_lib.tables import merges
from crawler_lib.tables.columns import KEY
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.maintenance import vacuum
from crawler_lib.tables.published import published
from crawler_lib.tables.queries import versions_of

IN_PROCESS_ROWS = 5_000_000  # nodes and edges; a step on Spark costs a second however few they are
_SOURCES = ("frontier", "documents", "duplicates")


@dataclass(frozen=True)
class Ranked:
    pages: int
    links: int
    over: str  # "pages" or "hosts"

    def describe(self) -> str:
        by_hosts = ", by way of their hosts" if self.over == "hosts" else ""
        return f"Ranked {plural(self.pages, 'URL')} with {plural(self.links, 'link')} between them{by_hosts}."


def run_rank(store: Store, max_ranked_urls: int) -> Ranked:
    """Compute PageRank, and write `ranks` anew. The caller holds the ranking lease."""
    lake = Lake.open(store)
    versions = published(store).versions | versions_of(store, ["duplicates"])
    store.delete_folder(SCRATCH)
    tables = {name: lake.snapshot(name, versions[name]) for name in _SOURCES}
    with lake.tuned_for(0):
        ends = lake.staged(lake.query(ALIASES, **tables), f"{SCRATCH}/aliases")
        pages = lake.staged(graphs.known_pages(tables["frontier"], ends), f"{SCRATCH}/pages")
        nodes = lake.staged(graphs.page_nodes(pages), f"{SCRATCH}/page/nodes")
        page_count = lake.staged_rows(f"{SCRATCH}/page/nodes")
        if over_hosts := page_count > max_ranked_urls:
            sources = tables["frontier"].join(pages.where(F.col("counts_for").isNull()), KEY, "left_semi")
            links = lake.query(LINKS, frontier=sources, documents=tables["documents"])
            edges = lake.staged(graphs.links_from_hosts(links, pages), f"{SCRATCH}/host/inbound")
            counted = graphs.with_inlinks(nodes, edges)
            lake.stage(graphs.host_nodes(nodes), f"{SCRATCH}/host/nodes")
            lake.stage(graphs.host_edges(edges), f"{SCRATCH}/host/edges")
            pages_per_host = page_count / lake.staged_rows(f"{SCRATCH}/host/nodes")
            ranks = graphs.spread_over_pages(counted, _ranks(lake, f"{SCRATCH}/host"), pages_per_host)
        else:
            links = lake.query(graphs.COUNTED_LINKS, aliases=ends, **tables)
            edges = lake.staged(graphs.page_edges(links, nodes), f"{SCRATCH}/page/edges")
            counted = graphs.with_inlinks(nodes, edges)
            ranks = _ranks(lake, f"{SCRATCH}/page")
        link_count = int(edges.agg(F.sum("weight")).collect()[0][0] or 0)
        lake.stage(graphs.rank_rows(pages, counted, ranks), f"{SCRATCH}/rows")
    merges.replace_all(lake, "ranks", store.keys(f"{SCRATCH}/rows"))
    vacuum(lake, "ranks")
    store.delete_folder(SCRATCH)
    return Ranked(page_count, link_count, "hosts" if over_hosts else "pages")


def _ranks(lake: Lake, graph: str) -> DataFrame:
    """Rank a graph, which is a folder of staged nodes and edges."""
    node_count = lake.staged_rows(f"{graph}/nodes")
    if node_count + lake.staged_rows(f"{graph}/edges") <= IN_PROCESS_ROWS:
        return _in_process(lake, graph)
    nodes, edges = (lake.spark.read.parquet(lake.store.spark_uri(f"{graph}/{part}")) for part in ("nodes", "edges"))
    shares = lake.staged(graphs.shares(edges), f"{graph}/shares")
    ranks = graphs.first_ranks(nodes)
    total = 0.0
    for number in range(MAX_STEPS):
        ranks = lake.staged(graphs.step(nodes, ranks, shares), f"{graph}/step/{number}")
        lake.store.delete_folder(f"{graph}/step/{number - 1}")
        before = total
        total = ranks.agg(F.sum("rank")).collect()[0][0]
        if total - before <= TOLERANCE * node_count:  # no rank ever falls, so this is the sum of the changes
            break
    return ranks.select("node", (F.col("rank") * (node_count / total)).alias("rank"))


def _in_process(lake: Lake, graph: str) -> DataFrame:
    store = lake.store
    nodes, edges = (
        pa.concat_tables(read_table(store, key, columns) for key in store.keys(f"{graph}/{part}"))
        for part, columns in (("nodes", ["node"]), ("edges", ["source", "target", "weight"]))
    )
    names = np.unique(nodes["node"].to_numpy())
    sources, targets = (np.searchsorted(names, edges[end].to_numpy()) for end in ("source", "target"))
    ranks = pagerank(len(names), sources, targets, edges["weight"].to_numpy())
    with store.writing(key := f"{graph}/ranks.parquet") as draft:
        pq.write_table(pa.table({"node": names, "rank": ranks}), draft)
    return lake.spark.read.parquet(store.spark_uri(key))
