"""Scores the texts that lack a score."""

import atexit
import shutil
import tempfile
from functools import partial

from pyspark import SparkContext, SparkFiles
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crawler_lib.corpus.job import SCORED
from crawler_lib.corpus.scores.memory import forget_score, remember, remembered
from crawler_lib.corpus.scores.scorers import Scorer
from crawler_lib.corpus.scores.task import TextScore, gives_other_scores, save_scores
from crawler_lib.corpus.texts import with_texts
from crawler_lib.errors import CrawlError
from crawler_lib.logs import log
from crawler_lib.storage.parquet import describe_whole, keys_of
from crawler_lib.storage.store import Store
from crawler_lib.tables import merges
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import rows
from crawler_lib.tables.sql import literal

TEXTS_TO_LOOK_AT = 256
TEXTS_TO_SCORE_AGAIN = 64
_SCORES = merges.upsert("scores", "text_hash")


def revised(lake: Lake, scorer: Scorer) -> Scorer:
    """The scorer, in a new revision if its function gives stored texts other scores, as when a module has changed."""
    if scorer.model or not (stored := _scored_texts(lake.store, scorer)):
        return scorer
    (has_changed,) = lake.spark.sparkContext.parallelize([stored], 1).map(partial(gives_other_scores, scorer)).collect()
    if not has_changed:
        return scorer
    log.warning(
        "The function of the score %s gives other scores than before, so all texts are scored again.", scorer.name
    )
    choice = scorer.choice._replace(revision=scorer.choice.revision + 1)
    remember(lake.store, {scorer.name: choice})  # first, since a kill would hide it
    return scorer._replace(choice=choice)


def _scored_texts(store: Store, scorer: Scorer) -> list[tuple[str, float]]:
    """A few texts with the score that this scorer gave them. They are the first found, so that few files are read."""
    sample = rows(store, f"select text_hash, text from $texts limit {TEXTS_TO_LOOK_AT}")
    if not (texts := {row["text_hash"]: row["text"] for row in sample}):
        return []
    scored = rows(store, f"select * from $scores where text_hash in ({', '.join(map(literal, texts))}) order by 1")
    return [
        (texts[row["text_hash"]], dict(row["scores"])[scorer.name])
        for row in scored
        if dict(row["scorers"]).get(scorer.name) == scorer.fingerprint
    ][:TEXTS_TO_SCORE_AGAIN]


def score_texts(lake: Lake, scorer: Scorer, pages: DataFrame, texts: DataFrame, scratch: str) -> int:
    """Bring one score up to date, and return how many texts got it."""
    store, stored, folder = lake.store, lake.snapshot("scores"), f"{SCORED}/{scorer.fingerprint}"
    before = remembered(store).get(scorer.name)
    current = stored.where(F.try_element_at("scorers", F.lit(scorer.name)) == scorer.fingerprint)
    lacking = pages.select("text_hash").distinct().join(current, "text_hash", "left_anti")
    lacking = lake.staged(lacking, f"{scratch}/lacking")
    if count := lake.staged_rows(f"{scratch}/lacking"):
        if scorer.model:
            _send_model(lake.spark.sparkContext, scorer.model, scorer.file_hash)
        task = partial(save_scores, store, folder, scorer, SparkFiles.get)
        left = with_texts(lake, texts, lacking.join(_saved(lake, folder), "text_hash", "left_anti"), count)
        if faults := left.mapInArrow(task, "fault string").collect():
            raise CrawlError(
                f"The score {scorer.name} ({scorer.choice.source}) failed: {faults[0].fault}. Nothing that was saved "
                "is lost: mend it, and run the same command again."
            )
        new = _saved(lake, folder).join(lacking, "text_hash", "left_semi").dropDuplicates(["text_hash"])
        values = {"scores": F.col("score"), "scorers": F.lit(scorer.fingerprint)}
        columns = (
            F.map_concat(_without(name, scorer.name), F.create_map(F.lit(scorer.name), value)).alias(name)
            for name, value in values.items()
        )
        lake.stage(new.join(stored, "text_hash", "left").select("text_hash", *columns), f"{scratch}/scores")
        merges.run_merge(lake, _SCORES, store.keys(f"{scratch}/scores"))
    if remembered(store).get(scorer.name) == before:  # unless a `run` has chosen another meanwhile
        remember(store, {scorer.name: scorer.choice})
    return count


def drop_score(lake: Lake, name: str, scratch: str) -> None:
    having = lake.snapshot("scores").where(F.map_contains_key("scores", name))
    columns = (_without(column, name).alias(column) for column in ("scores", "scorers"))
    lake.stage(having.select("text_hash", *columns), f"{scratch}/scores")
    merges.run_merge(lake, _SCORES, lake.store.keys(f"{scratch}/scores"))
    forget_score(lake.store, name)


def _without(column: str, name: str) -> Column:
    return F.map_filter(F.coalesce(column, F.create_map()), lambda key, _: key != name)


def _saved(lake: Lake, folder: str) -> DataFrame:
    return lake.read(TextScore, keys_of(describe_whole(lake.store, lake.store.keys(folder))))


def _send_model(spark: SparkContext, path: str, file_hash: str) -> None:
    """Have Spark give each executor the model. It is named by its hash, since Spark keeps one file of each name."""
    if not any(name.endswith(file_hash) for name in spark.listFiles):
        atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(prefix="lakecrawl-"), ignore_errors=True)
        spark.addFile(shutil.copyfile(path, f"{folder}/{file_hash}"))
