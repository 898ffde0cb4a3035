"""Keeps the table `corpus`, which any reader of Delta opens. Each curation changes it in one commit."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crawler_lib.corpus.changes import changed_rows
from crawler_lib.corpus.job import SCRATCH
from crawler_lib.corpus.views import corpus_rows, described
from crawler_lib.records.curation import CORPUS_COLUMNS
from crawler_lib.storage.parquet import keys_of, rows_in
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog, merges
from crawler_lib.tables.columns import semi_join
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import data_files

ROUND_PROPERTY = "lakecrawl.round"
_MAPS = ("metadata", "scores")


def update_corpus(lake: Lake, tables: dict[str, DataFrame], verdicts: DataFrame, round_number: int) -> None:
    """Bring `corpus_changes` and then `corpus` in line with the pages' `verdicts`."""
    store = lake.store
    pages = lake.staged(
        lake.query(described("select * from $verdicts"), verdicts=verdicts, **tables), f"{SCRATCH}/described"
    )
    changes = changed_rows(lake, tables, pages, curated_round(store, "corpus_changes"), round_number)
    files = lake.stage(changes, f"{SCRATCH}/changes")
    merges.run_merge(lake, merges.upsert("corpus_changes", "url"), keys_of(files))
    _note_round(store, "corpus_changes", round_number)
    wanted = lake.query(corpus_rows("select * from $pages where is_kept", with_text=False), pages=pages)
    _write_differences(lake, wanted, tables["texts"])
    _note_round(store, "corpus", round_number)


def curated_round(store: Store, table: str) -> int:
    return int(catalog.open_delta(store, table).metadata().configuration.get(ROUND_PROPERTY, 0))


def _note_round(store: Store, table: str, round_number: int) -> None:
    if curated_round(store, table) != round_number:
        with store.syncing(table):
            alter = catalog.open_delta(store, table).alter
            alter.set_table_properties({ROUND_PROPERTY: str(round_number)}, raise_if_not_exists=False)


def _write_differences(lake: Lake, wanted: DataFrame, texts: DataFrame) -> None:
    """Only the rows that differ get their texts. One that has to go has a null `id`."""
    texts = texts.selectExpr("text_hash as id", "text")
    if not data_files(lake.store, "corpus"):
        rows = wanted.join(texts, "id", "inner").select(CORPUS_COLUMNS)
        merges.replace_all(lake, "corpus", keys_of(lake.stage(rows, f"{SCRATCH}/corpus")))
        return
    stored = lake.snapshot("corpus").select("url", _digest(wanted.columns).alias("stored"))
    both = wanted.withColumn("digest", _digest(wanted.columns)).join(stored, "url", "full")
    different = both.where(~F.col("digest").eqNullSafe(F.col("stored"))).select(wanted.columns)
    files = lake.stage(different, f"{SCRATCH}/different")
    if not files:
        return
    different = lake.read_staged(different.schema, files)
    rows = different.join(semi_join(texts, different.select("id"), rows_in(files)), "id", "left")
    merge = merges.upsert("corpus", "url")._replace(delete="new.id is null", in_one_commit=True)
    merges.run_merge(lake, merge, keys_of(lake.stage(rows.select(CORPUS_COLUMNS), f"{SCRATCH}/corpus")))


def _digest(columns: list[str]) -> Column:
    values = (f"array_sort(map_entries({name})) as {name}" if name in _MAPS else name for name in columns)
    return F.expr(f"xxhash64(to_json(struct({', '.join(values)})))")
