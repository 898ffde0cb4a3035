"""The side job: labels the new texts, finds their near-duplicates, and chooses each document's canonical URL.

It has a lease and tables of its own, so it can run beside the crawl. Labels are committed after their pairs, and so
a text without labels is all that marks work as left to do.
"""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.corpus import near_duplicates as near
from crawler_lib.corpus.curate_task import confirm_pairs, label_texts
from crawler_lib.corpus.labels.label import LABELLER
from crawler_lib.corpus.labels.minhash import BANDS
from crawler_lib.corpus.views import DUPLICATE_ROWS, judged
from crawler_lib.frontier.views import PAGES_WITH_TEXT
from crawler_lib.records.curation import Label, NearPair
from crawler_lib.tables import merges
from crawler_lib.tables.catalog import open_delta
from crawler_lib.tables.columns import among
from crawler_lib.tables.lake import Lake, spark_schema
from crawler_lib.tables.maintenance import compact, vacuum
from crawler_lib.tables.queries import versions_of

SOURCES = ("frontier", "documents", "texts")
TEXTS_PER_TASK = 50_000
COMPACT_EVERY = 10
_DONE = "_control/curation.json"
SCRATCH = "_curation"
_LABELS = merges.upsert("labels", "text_hash")
_NEAR_PAIRS = merges.insert_only("near_pairs", "text_hash", "other_hash")


@dataclass(frozen=True)
class Curated:
    versions: dict[str, int]  # of the tables that it read
    new_texts: int = 0
    new_pairs: int = 0


def run_curation(lake: Lake) -> Curated:
    """Label the new texts, and write `duplicates` anew. The caller holds the curation's lease."""
    store, versions = lake.store, versions_of(lake.store, (*SOURCES, "ranks"))
    done = {"versions": versions, "labeller": LABELLER}
    if store.get(_DONE) == done:
        return Curated(versions)
    store.delete_folder(SCRATCH)
    tables = {name: lake.snapshot(name, version) for name, version in versions.items()}
    with lake.tuned_for(0):
        pages = lake.staged(lake.query(PAGES_WITH_TEXT, **tables), f"{SCRATCH}/pages")
        new_texts, new_pairs = _label(lake, pages, tables["texts"])
        labels = lake.snapshot("labels")
        groups = _groups(lake, lake.snapshot("near_pairs").drop("similarity").union(near.redirect_pairs(pages, labels)))
        verdicts = lake.query(
            judged("select * from $pages", "select * from $groups"), pages=pages, groups=groups, labels=labels, **tables
        )
        verdicts = lake.staged(verdicts, f"{SCRATCH}/verdicts")
        lake.stage(lake.query(DUPLICATE_ROWS, verdicts=verdicts, **tables), f"{SCRATCH}/duplicates")
    merges.replace_all(lake, "duplicates", store.keys(f"{SCRATCH}/duplicates"))
    _maintain_tables(lake)
    store.put(_DONE, done)
    store.delete_folder(SCRATCH)
    return Curated(versions, new_texts, new_pairs)


def _label(lake: Lake, pages: DataFrame, texts: DataFrame) -> tuple[int, int]:
    old = lake.snapshot("labels").where(F.col("labeller") == LABELLER)
    # The first and the last of a text's titles, so that one URL's error title does not speak for all.
    titles = pages.groupBy("text_hash").agg(F.array(F.min("title"), F.max("title")).alias("titles"))
    titles = lake.staged(titles.join(old, "text_hash", "left_anti"), f"{SCRATCH}/titles")
    if not (new_texts := lake.staged_rows(f"{SCRATCH}/titles")):
        return 0, 0
    new = among(texts.select("text_hash", "text"), titles.select("text_hash"), new_texts)
    tasks = max(new_texts // TEXTS_PER_TASK, lake.cores if new_texts > 1_000 else 1)
    new = new.repartition(tasks, "text_hash").join(titles.hint("shuffle_hash"), "text_hash", "inner")
    new = lake.staged(new.mapInArrow(label_texts, spark_schema(Label)), f"{SCRATCH}/labels")
    met = lake.staged(near.candidates(new, old, BANDS * new_texts), f"{SCRATCH}/candidates")
    most_pairs = lake.staged_rows(f"{SCRATCH}/candidates")
    pairs = near.with_signatures(met, new.unionByName(old), most_pairs).mapInArrow(
        confirm_pairs, spark_schema(NearPair)
    )
    lake.stage(pairs, f"{SCRATCH}/pairs")
    new_pairs = merges.run_merge(lake, _NEAR_PAIRS, lake.store.keys(f"{SCRATCH}/pairs"))
    return merges.run_merge(lake, _LABELS, lake.store.keys(f"{SCRATCH}/labels")), new_pairs


def _groups(lake: Lake, pairs: DataFrame) -> DataFrame:
    """Group texts into connected components. Each pass shrinks the graph, until no edge is left."""
    edges, passes = lake.staged(near.both_ways(pairs), f"{SCRATCH}/edges/0"), 0
    groups = merged = near.first_groups(edges)
    while not edges.isEmpty():
        passes += 1
        edges = lake.staged(near.joins_between(merged, edges), f"{SCRATCH}/edges/{passes}")
        merged = near.first_groups(edges)
        groups = lake.staged(near.regrouped(groups, merged), f"{SCRATCH}/groups/{passes}")
    return groups


def _maintain_tables(lake: Lake) -> None:
    """Compact and vacuum the tables that curation writes."""
    for name in ("labels", "near_pairs"):
        if open_delta(lake.store, name).version() % COMPACT_EVERY == COMPACT_EVERY - 1:
            compact(lake, name)
            vacuum(lake, name)
    open_delta(lake.store, "duplicates").vacuum(dry_run=False)
