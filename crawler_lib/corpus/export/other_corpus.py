"""`export --without`: reads another corpus, keeps its signatures with the crawl, and finds our texts among them."""

import hashlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.corpus import near_duplicates as near
from crawler_lib.corpus.curate_task import confirm_pairs
from crawler_lib.corpus.export.signing import Signed, sign_texts
from crawler_lib.corpus.export.target import DATA, MANIFEST
from crawler_lib.corpus.job import SIGNATURES
from crawler_lib.corpus.labels.label import LABELLER
from crawler_lib.corpus.views import CORPUS
from crawler_lib.errors import InputError
from crawler_lib.records.curation import NearPair
from crawler_lib.storage.control import FORMAT_MARKER
from crawler_lib.storage.files import is_on_s3, s3_files
from crawler_lib.storage.parquet import keys_of, rows_in
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.lake import Lake, spark_schema
from crawler_lib.tables.published import published
from crawler_lib.tables.queries import data_files
from crawler_lib.tables.sql import tables_in

_JSON = tuple(f".{kind}{packing}" for kind in ("jsonl", "json", "ndjson") for packing in ("", ".gz", ".bz2"))
_KINDS = "Give a crawl, an export, or Parquet or JSON Lines with a `text` column."
_OTHER = "other:"  # before the hashes of its texts, which may be ours too


class OtherCorpus(NamedTuple):
    place: str
    fingerprint: str
    size: int  # in bytes
    is_crawl: bool
    read: Callable[[], DataFrame]  # `text`, and `item`, which names it


def find_corpus(lake: Lake, place: str) -> OtherCorpus:
    """Raises if there is none. Nothing is read yet."""
    store = open_store(place)
    if str(store) == str(lake.store):
        raise InputError(f"--without names the crawl itself, which would leave nothing. {_KINDS}")
    is_file = place.lower().endswith((".parquet", *_JSON)) and not os.path.isdir(str(store))
    if not is_file and not os.path.isfile(str(store)) and store.exists(FORMAT_MARKER):
        other = Lake(lake.spark, store)
        versions = published(store).versions
        size = sum(file.size for file in data_files(store, "texts"))
        return OtherCorpus(place, repr(sorted(versions.items())), size, True, partial(_of_crawl, other, versions))
    is_export = not is_file and not os.path.isfile(str(store)) and store.exists(MANIFEST) and store.names(DATA)
    files = _files_in(store.uri(DATA) if is_export else str(store))
    parquet = [uri for uri in files if uri.lower().endswith(".parquet")]
    lines = [uri for uri in files if uri.lower().endswith(_JSON)]
    if any("/_delta_log/" in uri for uri in files):
        raise InputError(
            f"{place} is a Delta table, whose folder has old rows too. Give its crawl's ROOT, or an export."
        )
    if not (parquet or lines):
        raise InputError(f"There is no corpus at {place}. {_KINDS}")
    size = sum(size for size, _ in files.values())
    return OtherCorpus(place, repr(sorted(files.items())), size, False, partial(_of_files, lake, place, parquet, lines))


def matches_in(lake: Lake, other: OtherCorpus, own: DataFrame, similarity: float, folder: str) -> DataFrame:
    """The `text_hash`, `item` and `similarity` of those of our signed texts that the other corpus has."""
    theirs = _signatures(lake, other)
    first_few = F.row_number().over(Window.partitionBy("band").orderBy("other_hash")) <= near.BUCKET_CAP
    ours = own.select(F.explode(near.bands_for(similarity)).alias("band"), "text_hash")
    buckets = theirs.select(F.explode(near.bands_for(similarity)).alias("band"), F.col("text_hash").alias("other_hash"))
    buckets = buckets.withColumn("is_met", first_few).where("is_met")
    met = ours.join(buckets, "band", "inner").select("text_hash", "other_hash").distinct()
    files = lake.stage(met, f"{folder}/met")
    both = own.unionByName(theirs.drop("item"))
    pairs = near.with_signatures(lake.read_staged(met.schema, files), both, rows_in(files))
    pairs = pairs.mapInArrow(partial(confirm_pairs, similarity), spark_schema(NearPair))
    named = pairs.join(theirs.select(F.col("text_hash").alias("other_hash"), "item"), "other_hash", "inner")
    best = F.max(F.struct("similarity", "item")).alias("best")
    return named.groupBy("text_hash").agg(best).select("text_hash", "best.item", "best.similarity")


def _signatures(lake: Lake, other: OtherCorpus) -> DataFrame:
    """They are made again only when the corpus has changed."""
    store = lake.store
    folder = f"{SIGNATURES}/{_digest(str(open_store(other.place)))}"
    marker = f"{folder}.json"
    wanted = _digest(f"{LABELLER} {other.fingerprint}")
    if store.get(marker) != wanted:
        store.delete(marker)
        texts = other.read().withColumn("text_hash", F.concat(F.lit(_OTHER), F.md5("text")))
        signed = texts.mapInArrow(sign_texts, spark_schema(Signed)).dropDuplicates(["text_hash"])
        if not keys_of(lake.stage(signed, folder)) and not other.is_crawl:
            raise InputError(f"{other.place} has no text. {_KINDS}")
        store.put(marker, wanted)
    return lake.spark.read.schema(spark_schema(Signed)).parquet(store.spark_uri(folder))


def _of_crawl(other: Lake, versions: dict[str, int]) -> DataFrame:
    tables = {name: other.snapshot(name, versions.get(name)) for name in tables_in(CORPUS)}
    return other.query(CORPUS, **tables).selectExpr("text", "url as item")


def _of_files(lake: Lake, place: str, parquet: list[str], lines: list[str]) -> DataFrame:
    name = F.substring_index(F.input_file_name(), "/", -1)
    if parquet:
        try:
            rows = lake.spark.read.parquet(*parquet)
        except (AnalysisException, Py4JJavaError):
            raise InputError(f"Cannot read {place} as Parquet. {_KINDS}") from None
        if dict(rows.dtypes).get("text") != "string":
            raise InputError(f"{place} has no column `text`, only {', '.join(rows.columns[:20])}. {_KINDS}")
        names = [F.col(column).cast("string") for column in ("url", "id") if column in rows.columns]
        return rows.select("text", F.coalesce(*names, name).alias("item")).where("text is not null")
    rows = lake.spark.read.schema("text string, url string, id string, _corrupt_record string").json(lines)
    if bad := rows.where("_corrupt_record is not null").select(name, "text").head():
        raise InputError(f"{bad[0]} in {place} has a line that is not JSON in UTF-8. {_KINDS}")
    return rows.select("text", F.coalesce("url", "id", name).alias("item")).where("text is not null")


def _files_in(place: str) -> dict[str, tuple[int, object]]:
    """The file, or those below the folder, as Spark names them. Each has its size, and what changes with it."""
    if is_on_s3(place):
        return {file.uri.replace("s3://", "s3a://", 1): (file.size, file.etag) for file in s3_files(place)}
    top = Path(place)
    paths = [top] if top.is_file() else [path for path in top.rglob("*") if "/." not in f"/{path.relative_to(top)}"]
    return {str(path): (path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.is_file()}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
