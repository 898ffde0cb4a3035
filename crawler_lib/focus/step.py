"""A lesson: judges the stored pages by the user's condition, learns from that, and writes `estimates` anew.

It needs nothing of the lesson before, so a changed condition, an import, an erasure and a kill are all the same to it.
"""

from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.corpus.curate import run_curation
from crawler_lib.corpus.export import where
from crawler_lib.corpus.scores.memory import remembered
from crawler_lib.corpus.scores.scorers import FORGET
from crawler_lib.errors import InputError
from crawler_lib.focus.estimator import Estimator, Example, estimate_batches
from crawler_lib.focus.lesson import MODEL, Lesson, chosen_scores, forget_lesson, save_lesson
from crawler_lib.frontier.buckets import files_for
from crawler_lib.frontier.link_views import LINKS
from crawler_lib.logs import log
from crawler_lib.records.arrow import from_table, schema_of
from crawler_lib.records.curation import Estimate
from crawler_lib.records.rounds import Round
from crawler_lib.settings.model import Settings
from crawler_lib.storage.control import FOCUS
from crawler_lib.storage.parquet import keys_of, read_table, rows_in
from crawler_lib.tables import merges
from crawler_lib.tables.columns import KEY
from crawler_lib.tables.lake import Lake, spark_schema
from crawler_lib.tables.published import published
from crawler_lib.tables.sql import place, same_key

MOST_EXAMPLES = 50_000  # of the wanted pages, and of the others
MOST_PARENTS = 32
_SCRATCH = f"{FOCUS}/scratch"
_KNOWN = "key_hi, key_lo, url, host, domain, found_via, found_on"
# Each URL that waits for its first request, and each page that has had one, with the `round` of its last.
_URLS = f"""
    select {_KNOWN}, cast(null as long) as round, false as is_wanted from $frontier
    where status = 'queued' and scheduled_at is null
    union all
    select {_KNOWN}, null, false from (
        select *, row_number() over (partition by key_hi, key_lo order by depth) as copy from $pending
    ) p left anti join $frontier f using (key_hi, key_lo) where copy = 1
    union all
    select f.key_hi, f.key_lo, url, host, domain, found_via, found_on, coalesce(read_round, fetch_round),
           w.key_hi is not null
    from $frontier f left join $wanted w on {same_key("f", "w")}
    where kind = 'page' and http_status is not null and coalesce(read_round, fetch_round) is not null
          and status != 'redirected' and (status != 'queued' or scheduled_at is not null)
"""
_FINDS = "select found_on as url, count(*) as finds from $urls where is_wanted group by 1"
# A page's later parents do not count, since the model will not know those of the URLs that it has to estimate.
_PARENTS = f"""
    select key_hi, key_lo, transform(array_sort(collect_list(struct(lot, parent))), one -> one.parent) as parents
    from (
        select u.key_hi, u.key_lo, struct(l.source as url, l.anchor, w.url is not null as is_wanted) as parent,
               row_number() over (partition by u.key_hi, u.key_lo order by xxhash64(l.source, l.target)) as lot
        from ({LINKS}) l
        join $chosen u on {place("l.target")} = {place("u.url")} and (u.round is null or l.round < u.round)
        left join (select url from $urls where is_wanted) w on l.source = w.url
    ) p
    where lot <= {MOST_PARENTS} group by 1, 2
"""
_CLUES = f"""
    select u.*, coalesce(p.parents, array()) as parents, coalesce(f.finds, 0) as finds
    from $chosen u left join ({_PARENTS}) p on {same_key("u", "p")} left join ({_FINDS}) f on u.url = f.url
"""


def check_condition(lake: Lake, condition: str) -> None:
    """Refuse a condition that cannot run. It reads no table."""
    scores = _score_names(lake)
    if where.names_in(condition, {"tokens"} - {*scores}):
        raise InputError(f"Bad value for focus ({condition!r}): only an export counts tokens. Name words instead.")
    pages = _judgeable(*(lake.part_of(name, []) for name in ("corpus", "duplicates", "labels")))
    where.check_condition(where.nameable(pages, scores), condition, scores, "focus")


def learn(lake: Lake, settings: Settings, condition: str, last: Round) -> None:
    """The caller holds the leases of the crawl and of curation, and no round is open."""
    store = lake.store
    scores = chosen_scores(store)
    run_curation(lake, published(store), settings, {})
    with lake.tuned_for(0):
        urls = lake.staged(lake.query(_URLS, wanted=_wanted(lake, condition)), f"{_SCRATCH}/urls")
        rounds = urls.where("round is not null").groupBy("round")
        counts = rounds.agg(F.count("*").alias("pages"), F.count_if("is_wanted").alias("wanted"))
        by_round = [row.asDict() for row in sorted(counts.collect())]
        pages = sum(one["pages"] for one in by_round)
        wanted = sum(one["wanted"] for one in by_round)
        chosen = _with_a_sample_of_the_judged(urls, pages, wanted)
        clues = lake.query(_CLUES, urls=urls, chosen=chosen).withColumn("is_judged", F.isnotnull("round"))
        files = lake.stage(clues, f"{_SCRATCH}/clues", "is_judged")
        judged = [file for file in files if "/is_judged=true/" in file.key]
        waiting = [file for file in files if "/is_judged=false/" in file.key]
        tables = (read_table(store, key, schema_of(Example).names) for key in keys_of(judged))
        forget_lesson(store)
        Estimator.learn([one for table in tables for one in from_table(Example, table)]).save(store, MODEL)
        candidates = lake.read_staged(clues.drop("is_judged").schema, waiting)
        _write_estimates(lake, candidates, rows_in(waiting))
    store.delete_folder(_SCRATCH)
    save_lesson(store, Lesson(condition, scores, last.round, last.totals.get("requests", 0), by_round))
    log.info("The focus wants %s of %s pages, and has estimated %s URLs.", wanted, pages, rows_in(waiting))


def _score_names(lake: Lake) -> list[str]:
    return [name for name, choice in remembered(lake.store).items() if choice.source != FORGET]


def _judgeable(corpus: DataFrame, duplicates: DataFrame, labels: DataFrame) -> DataFrame:
    """The corpus, with its pages' keys and all else that a condition can name."""
    keys = duplicates.where("exclusion is null").selectExpr(*KEY, "text_hash as id")
    return corpus.join(keys, "id", "inner").join(labels.selectExpr("text_hash as id", "characters"), "id", "left")


def _wanted(lake: Lake, condition: str) -> DataFrame:
    scores = _score_names(lake)
    pages = _judgeable(*map(lake.snapshot, ("corpus", "duplicates", "labels")))
    with where.explaining_mistakes(condition, scores, "focus"):
        return lake.staged(where.passing(pages, condition, scores), f"{_SCRATCH}/wanted")


def _with_a_sample_of_the_judged(urls: DataFrame, pages: int, wanted: int) -> DataFrame:
    """Where one kind of page is rare, the sample has more than its share of it. That changes no URL's place."""
    of_its_kind = F.when(F.col("is_wanted"), wanted).otherwise(pages - wanted)
    lot = F.pmod("key_lo", F.greatest(of_its_kind, F.lit(1)))
    return urls.where(F.isnull("round") | (lot < MOST_EXAMPLES))


def _write_estimates(lake: Lake, candidates: DataFrame, count: int) -> None:
    """They are sorted by domain, so that a round with a bucket reads only its own."""
    if files_for(count) > 1:
        candidates = candidates.repartitionByRange(max(files_for(count), lake.cores), "domain")
    estimates = candidates.mapInArrow(partial(estimate_batches, lake.store, MODEL), spark_schema(Estimate))
    merges.replace_all(lake, "estimates", keys_of(lake.stage(estimates, f"{_SCRATCH}/estimates")))
