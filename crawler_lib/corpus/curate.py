"""The side job: labels and scores the new texts, finds their duplicates, and brings the table `corpus` up to date.

It has a lease and tables of its own, so it can run beside the crawl. Labels are committed after their pairs, and so
a text without labels is all that marks work as left to do. A run that is killed keeps what its tasks have labelled.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.corpus import near_duplicates as near
from crawler_lib.corpus.curate_task import confirm_pairs, save_labels, sign_again
from crawler_lib.corpus.job import CURATION, LABELLED, SCORED, SCRATCH
from crawler_lib.corpus.labels.label import LABELLER
from crawler_lib.corpus.repeats import with_changed_repeats
from crawler_lib.corpus.scores.memory import find_scorers, remembered
from crawler_lib.corpus.scores.scorers import FORGET, Choice, read_choices
from crawler_lib.corpus.scores.step import drop_score, revised, score_texts
from crawler_lib.corpus.table import update_corpus
from crawler_lib.corpus.texts import with_texts
from crawler_lib.corpus.views import DUPLICATE_ROWS, with_dedup_verdicts
from crawler_lib.extract.parsers import MARKDOWN_NAME
from crawler_lib.frontier.views import PAGES_WITH_TEXT
from crawler_lib.plurals import plural
from crawler_lib.records.curation import Label, NearPair
from crawler_lib.settings.model import Settings
from crawler_lib.storage.batches import WRITTEN
from crawler_lib.storage.parquet import DataFile, describe_whole, keys_of, rows_in
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog, merges
from crawler_lib.tables.catalog import open_delta
from crawler_lib.tables.columns import KEY
from crawler_lib.tables.lake import Lake, spark_schema
from crawler_lib.tables.maintenance import compact, vacuum
from crawler_lib.tables.published import Published, published
from crawler_lib.tables.queries import data_files, rows, versions_of

SOURCES = ("frontier", "documents", "texts", "removals", "replacements", "seed_metadata")
COMPACT_EVERY = 10
_DONE = "_control/curation.json"
_PAIRED = "_control/curation-pairs.json"
_MAINTAINED = "_control/curation-upkeep.json"
_OUTPUTS = tuple(CURATION.tables)
_LABELS = merges.upsert("labels", "text_hash")
_NEAR_PAIRS = merges.insert_only("near_pairs", "text_hash", "other_hash")
_DUPLICATES = merges.upsert("duplicates", *KEY)._replace(delete="new.group_id is null")


@dataclass(frozen=True)
class Curated:
    versions: dict[str, int]  # of the tables that it read
    new_texts: int = 0
    new_pairs: int = 0
    new_scores: dict[str, int] = field(default_factory=dict)

    def describe(self) -> str:
        labelled = (
            f"Labelled {plural(self.new_texts, 'new text')}, and found {plural(self.new_pairs, 'near-duplicate pair')}."
        )
        scored = (f"Gave {plural(count, 'text')} the score {name}." for name, count in self.new_scores.items())
        return "\n".join([labelled, *scored])


def curate(store: Store, settings: Settings, score: str | Iterable[str] | Mapping[str, object]) -> Curated:
    choices = read_choices(score)
    return run_curation(Lake.open(store), published(store), settings, choices)


def run_curation(lake: Lake, source: Published, settings: Settings, choices: Mapping[str, Choice]) -> Curated:
    """Do whatever has not been done for the last finished round. The caller holds the curation's lease."""
    store = lake.store
    scorers = [revised(lake, scorer) for scorer in find_scorers(store, choices)]
    dropped = [name for name, one in (remembered(store) | dict(choices)).items() if one.source == FORGET]
    versions = _versions(store, source)
    round_number = source.last.round if source.last else 0
    done = {
        "versions": versions,
        "round": round_number,
        "pairing": _pairing(settings),
        "outputs": [open_delta(store, name).metadata().id for name in _OUTPUTS],
        "columns": catalog.columns_digest(),
        "scorers": {one.name: [one.fingerprint, *one.choice] for one in scorers},
    }
    if store.get(_DONE) == done and not dropped:
        return Curated(versions, new_scores={one.name: 0 for one in scorers})
    store.delete(_DONE)
    with lake.tuned_for(0):
        tables = {name: lake.snapshot(name, versions.get(name)) for name in (*SOURCES, "ranks")}
        pages = _pages_with_text(lake, tables, versions)
        new_texts, new_pairs = _label(lake, pages, tables["texts"], settings)
        verdicts = _choose_canonical_urls(lake, pages, tables)
        for name in dropped:
            drop_score(lake, name, SCRATCH)
        texts = tables["texts"].select("text_hash", "text")
        new_scores = {one.name: score_texts(lake, one, pages, texts, f"{SCRATCH}/{one.name}-score") for one in scorers}
        update_corpus(lake, tables, verdicts, round_number)
    _maintain_tables(lake)
    store.put(_DONE, done)
    for folder in (LABELLED, SCORED, SCRATCH):
        store.delete_folder(folder)
    return Curated(versions, new_texts, new_pairs, new_scores)


def pair_new_texts(lake: Lake, source: Published, settings: Settings) -> None:
    """Only the first part of a curation, after which `labels` and `near_pairs` cover every text."""
    versions = _versions(lake.store, source)
    done = lake.store.get(_DONE) or {}
    if (done.get("versions"), done.get("pairing")) != (versions, _pairing(settings)):
        with lake.tuned_for(0):
            tables = {name: lake.snapshot(name, versions.get(name)) for name in ("frontier", "documents", "texts")}
            _label(lake, _pages_with_text(lake, tables, versions), tables["texts"], settings)


def _versions(store: Store, source: Published) -> dict[str, int]:
    """A table that the last round did not know of is read as it is."""
    return {name: source.versions[name] for name in SOURCES if name in source.versions} | versions_of(store, ["ranks"])


def _pairing(settings: Settings) -> list[float]:
    """All that the stored pairs depend on, beside their texts."""
    return [LABELLER, settings.near_duplicate_similarity]


def _pages_with_text(lake: Lake, tables: dict[str, DataFrame], versions: dict[str, int]) -> DataFrame:
    lake.store.delete_folder(SCRATCH)
    pages = lake.staged(lake.query(PAGES_WITH_TEXT, **tables), f"{SCRATCH}/pages")
    _check_documents(lake.store, versions, lake.staged_rows(f"{SCRATCH}/pages"))
    return pages


def _choose_canonical_urls(lake: Lake, pages: DataFrame, tables: dict[str, DataFrame]) -> DataFrame:
    """Write `duplicates`, and return the pages with their verdicts."""
    labels = lake.snapshot("labels")
    groups = _groups(lake, lake.snapshot("near_pairs").drop("similarity").union(near.redirect_pairs(pages, labels)))
    query = with_dedup_verdicts("select * from $pages", "select * from $groups")
    verdicts = lake.staged(
        lake.query(query, pages=pages, groups=groups, labels=labels, **tables), f"{SCRATCH}/verdicts"
    )
    _write_duplicates(lake, lake.query(DUPLICATE_ROWS, verdicts=verdicts, **tables))
    return verdicts


def _check_documents(store: Store, versions: dict[str, int], found: int) -> None:
    known = rows(store, "select count(text_hash) as pages from $frontier", versions)[0]["pages"]
    if found < known:
        raise catalog.damaged(store, "documents", f"it has {found:,} of the frontier's {known:,} pages with text")


def _label(lake: Lake, pages: DataFrame, texts: DataFrame, settings: Settings) -> tuple[int, int]:
    """Write the new and the changed labels, and their pairs. Returns the counts of new texts and new pairs."""
    old, texts = lake.snapshot("labels").where(F.col("labeller") == LABELLER), texts.select("text_hash", "text")
    new, new_texts = _new_labels(lake, pages, texts, old)
    stale = lake.staged(with_changed_repeats(pages, old.unionByName(new)), f"{SCRATCH}/stale")
    folder = f"{SCRATCH}/labels"
    if stale_texts := lake.staged_rows(f"{SCRATCH}/stale"):
        named, folder = stale.select("text_hash"), f"{SCRATCH}/signed"
        signed = with_texts(lake, texts, stale, stale_texts).mapInArrow(sign_again, spark_schema(Label))
        new = lake.staged(new.join(named, "text_hash", "left_anti").unionByName(signed), folder)
        old = old.join(named, "text_hash", "left_anti")
        _drop_pairs(lake, named)
    if lake.store.get(_PAIRED) != _pairing(settings):  # then no stored pair counts
        lake.store.delete(_PAIRED)
        count = new_texts + rows_in(data_files(lake.store, "labels"))
        pairs = _confirmed_pairs(lake, new.unionByName(old), old.limit(0), count, settings)
        merges.replace_all(lake, "near_pairs", keys_of(pairs))
    elif new_texts + stale_texts:
        pairs = _confirmed_pairs(lake, new, old, new_texts + stale_texts, settings)
        merges.run_merge(lake, _NEAR_PAIRS, keys_of(pairs))
    else:
        return 0, 0
    merges.run_merge(lake, _LABELS, lake.store.keys(folder))
    lake.store.put(_PAIRED, _pairing(settings))
    return new_texts, rows_in(pairs)


def _confirmed_pairs(lake: Lake, new: DataFrame, old: DataFrame, new_count: int, settings: Settings) -> list[DataFile]:
    similarity = settings.near_duplicate_similarity
    met = near.candidates(new, old, new_count, similarity)
    files = lake.stage(met, f"{SCRATCH}/candidates")
    pairs = near.with_signatures(lake.read_staged(met.schema, files), new.unionByName(old), rows_in(files))
    return lake.stage(pairs.mapInArrow(partial(confirm_pairs, similarity), spark_schema(NearPair)), f"{SCRATCH}/pairs")


def _new_labels(lake: Lake, pages: DataFrame, texts: DataFrame, old: DataFrame) -> tuple[DataFrame, int]:
    # The first and the last of a text's titles, so that one URL's error title does not speak for all.
    titles = F.array(F.min("title"), F.max("title")).alias("titles")
    facts = pages.groupBy("text_hash").agg(titles, F.bool_or(F.col("parser").rlike(MARKDOWN_NAME)).alias("is_markdown"))
    facts = lake.staged(facts.join(old, "text_hash", "left_anti"), f"{SCRATCH}/unlabelled")
    if not (count := lake.staged_rows(f"{SCRATCH}/unlabelled")):
        return lake.read(Label, []), 0
    store, folder = lake.store, f"{LABELLED}/{LABELLER}"
    saved = keys_of(describe_whole(store, store.keys(folder)))
    left = facts.join(lake.read(Label, saved), "text_hash", "left_anti")
    label_and_save = partial(save_labels, store, folder)
    saved += [row.key for row in with_texts(lake, texts, left, count).mapInArrow(label_and_save, WRITTEN).collect()]
    labels = lake.read(Label, saved).join(facts, "text_hash", "left_semi").dropDuplicates(["text_hash"])
    labels = lake.staged(labels, f"{SCRATCH}/labels")
    if (missing := count - lake.staged_rows(f"{SCRATCH}/labels")) > 0:
        raise catalog.damaged(lake.store, "texts", f"it lacks {missing:,} texts that documents name")
    return labels, count


def _drop_pairs(lake: Lake, texts: DataFrame) -> None:
    """Delete the pairs of texts whose signatures change."""
    pairs = lake.snapshot("near_pairs")
    others = pairs.join(texts, "text_hash", "left_anti").join(texts.toDF("other_hash"), "other_hash", "left_anti")
    if before := rows_in(data_files(lake.store, "near_pairs")):
        lake.stage(others.select(pairs.columns), f"{SCRATCH}/other_pairs")
        if lake.staged_rows(f"{SCRATCH}/other_pairs") < before:
            merges.replace_all(lake, "near_pairs", lake.store.keys(f"{SCRATCH}/other_pairs"))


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


def _write_duplicates(lake: Lake, wanted: DataFrame) -> None:
    """Write only the rows that differ from the table's."""
    store, folder = lake.store, f"{SCRATCH}/duplicates"
    wanted = lake.staged(wanted, folder)
    if not data_files(store, "duplicates"):
        merges.replace_all(lake, "duplicates", store.keys(folder))
        return
    stored = lake.snapshot("duplicates")
    gone = stored.join(wanted, KEY, "left_anti").withColumn("group_id", F.lit(None).cast("string"))
    lake.stage(wanted.exceptAll(stored).unionByName(gone), f"{SCRATCH}/changed")
    merges.run_merge(lake, _DUPLICATES, store.keys(f"{SCRATCH}/changed"))


def _maintain_tables(lake: Lake) -> None:
    """Compact and vacuum each table that curation writes, once it has had enough commits since the last time."""
    store = lake.store
    maintained = store.get(_MAINTAINED) or {}
    for name, version in versions_of(store, _OUTPUTS).items():
        if not 0 <= version - maintained.get(name, 0) < COMPACT_EVERY:  # a table that was built again starts at 0
            compact(lake, name)
            vacuum(lake, name)
            maintained |= versions_of(store, [name])
            store.put(_MAINTAINED, maintained)
