"""The report: one HTML page with no script and no outside resource. Text from the web is escaped by the template."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from crawler_lib.frontier.inbox import RetryRequest
from crawler_lib.records.arrow import from_table
from crawler_lib.records.rounds import Round
from crawler_lib.reports.failing_hosts import failing_hosts
from crawler_lib.reports.failures import failure_groups
from crawler_lib.reports.forecast import forecast
from crawler_lib.reports.funnel import funnel
from crawler_lib.reports.limits import counted_urls, first_recent_round, first_rows
from crawler_lib.reports.samples import sample_texts
from crawler_lib.reports.status import read_status
from crawler_lib.reports.wording import duration, explain, moment, size
from crawler_lib.settings.model import Settings
from crawler_lib.storage.parquet import rows_in
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog
from crawler_lib.tables.queries import data_files, rows, select
from crawler_lib.version import VERSION

MOST_BARS = 60
MOST_ROWS = 10
STAGES = ("inbox", "plan", "fetch", "store", "parse", "stage", "check", "merge", "overhead")
_COUNTED_AS = {"mirrors": "plan", "schedule": "plan", "erase": "merge", "import": "fetch", "compact": "merge"}


def render_report(store: Store, settings: Settings) -> str:
    rounds = list(from_table(Round, select(store, 'select * from $rounds order by "round"')))
    tables = [name for name in catalog.TABLES if catalog.exists(store, name)]
    stored_bytes = sum(file.size for name in tables for file in data_files(store, name))
    counted = counted_urls(store)
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"n": "{:,}".format, "duration": duration, "explain": explain, "size": size}
    return environment.get_template("page.html").render(
        root=str(store).rpartition("/")[2],
        version=VERSION,
        now=moment(time.time()),
        settings=settings,
        status=asdict(read_status(store, settings)),
        stored_bytes=stored_bytes,
        bars=_bars(rounds),
        seconds=_seconds_by_stage(rounds),
        funnel=funnel(store),
        **_hosts(store),
        failing=failing_hosts(store, MOST_ROWS),
        least_kept=_least_kept(store),
        budgets=_budgets(store),
        layers=_layers(store) if settings.recrawl_days else [],
        ways=_ways(store),
        dead_letters=failure_groups(store, RetryRequest(None, None), MOST_ROWS, first_rows("frontier")),
        checks=_check_history(rounds),
        mirrors=rows(store, f"select * from $mirrors order by pages desc limit {MOST_ROWS}"),
        labelled=rows_in(data_files(store, "labels")) if "labels" in tables else 0,
        counted_urls=counted,
        languages=_languages(store, bool(counted)),
        samples=[] if counted else sample_texts(store, 4),
        forecast=forecast(rounds, stored_bytes, settings),
    )


def _bars(rounds: Sequence[Round]) -> list[dict[str, Any]]:
    """The bars of the chart of rounds. A long crawl has several rounds to a bar."""
    width = -(-len(rounds) // MOST_BARS) or 1
    groups = [rounds[start : start + width] for start in range(0, len(rounds), width)]
    return [
        {
            "name": f"{group[0].round}" + f" to {group[-1].round}" * (len(group) > 1),
            "pages": round(sum(one.pages for one in group) / len(group)),
            "length": sum(seconds.values()) / len(group),
            "seconds": {stage: spent / len(group) for stage, spent in seconds.items()},
        }
        for group, seconds in zip(groups, map(_seconds_by_stage, groups), strict=True)
    ]


def _seconds_by_stage(rounds: Sequence[Round]) -> dict[str, float]:
    seconds = dict.fromkeys(STAGES, 0.0)
    for one in rounds:
        for step, spent in one.seconds.items():
            seconds[_COUNTED_AS.get(name := step.partition("_")[0], name)] += spent
    return seconds


def _hosts(store: Store) -> dict[str, list[dict[str, Any]]]:
    """Only a URL that was requested can be `wasted`. One that a limit or a rule turned away cost nothing."""
    requested = f"""
        select host, count(*) as urls from {first_rows("frontier")}
        where kind = 'page' and fetched_at is not null and (status != 'queued' or text_hash is not null) group by 1
    """
    hosts = f"""
        select h.host, pages, fresh, queued, greatest(urls - fresh, 0) as wasted
        from $hosts h left join ({requested}) r on h.host = r.host
    """
    return {
        name: rows(
            store, f"select * from ({hosts}) h where {column} > 0 order by {column} desc, host limit {MOST_ROWS}"
        )
        for name, column in (("top_hosts", "fresh"), ("wasteful_hosts", "wasted"))
    }


def _least_kept(store: Store) -> list[dict[str, Any]]:
    """The hosts with the lowest mean `kept_share` in the latest rounds, each with its lowest page."""
    sql = (
        "select host, count(*) as pages, avg(kept_share) as share, first_value(url order by kept_share, url) as url "
        f'from $documents where kept_share is not null and "round" >= {first_recent_round(store)} '
        f"group by 1 order by 3, 1 limit {MOST_ROWS}"
    )
    return rows(store, sql)


def _budgets(store: Store) -> list[dict[str, Any]]:
    columns = "host, capacity, demand, least(capacity, demand) as budget, rank"
    sql = (
        f"select {columns} from $hosts where demand is not null order by demand desc, rank desc, host limit {MOST_ROWS}"
    )
    return rows(store, sql)


def _ways(store: Store) -> list[dict[str, Any]]:
    sql = f"select found_via, count(*) as urls from {first_rows('frontier')} where kind = 'page' group by 1"
    return rows(store, f"{sql} order by 2 desc, 1")


def _layers(store: Store) -> list[dict[str, Any]]:
    sql = (
        "select layer, count(*) as urls, count(*) filter (where status = 'queued') as due, avg(change_rate) as rate "
        f"from {first_rows('frontier')} where sketch is not null group by 1 order by 1 desc"
    )
    return rows(store, sql)


def _languages(store: Store, large: bool) -> list[dict[str, Any]]:
    texts = first_rows("labels") if large else "$labels join $duplicates using (text_hash) where exclusion is null"
    sql = (
        "select language, count(*) as texts, sum(words) as words, "
        "count(*) filter (where cardinality(quality_failures) = 0) as clean "
        f"from {texts} group by 1 order by 2 desc, 1 limit {MOST_ROWS}"
    )
    return rows(store, sql)


def _check_history(rounds: Sequence[Round]) -> list[dict[str, Any]]:
    times = Counter((check.name, check.blocks) for one in rounds for check in one.checks)
    return [
        {
            "name": name,
            "blocks": blocks,
            "rounds": count,
            "failed": [
                (one, check) for one in rounds for check in one.checks if check.name == name and not check.passed
            ],
        }
        for (name, blocks), count in times.items()
    ]
