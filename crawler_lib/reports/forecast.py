"""The time, storage and cost to reach a crawl's target, if it goes on as it has."""

from collections.abc import Sequence
from typing import NamedTuple

from crawler_lib.records.rounds import Round
from crawler_lib.settings.model import Settings

RECENT_ROUNDS = 20


class Forecast(NamedTuple):
    target: int
    pages_left: int
    pages_per_s: float
    cores: int
    seconds: float
    total_bytes: float
    compute_usd: float
    storage_usd_per_month: float


def forecast(rounds: Sequence[Round], stored_bytes: int, settings: Settings) -> Forecast | None:
    """Project the crawl to `max_pages`, or else to a page for each queued URL. None before the first page."""
    recent = [one for one in rounds if one.kind == "crawl"][-RECENT_ROUNDS:]
    if not (recent_pages := sum(one.pages for one in recent)):
        return None
    pages = rounds[-1].totals["pages"]
    target = max(settings.max_pages or pages + rounds[-1].totals.get("queued", 0), pages)
    rate, cores = recent_pages / sum(sum(one.seconds.values()) for one in recent), recent[-1].cores
    seconds, total_bytes = (target - pages) / rate, stored_bytes * target / pages
    compute_usd = seconds / 3600 * cores * settings.usd_per_core_hour
    storage_usd = total_bytes / 1e12 * settings.usd_per_tb_month
    return Forecast(target, target - pages, rate, cores, seconds, total_bytes, compute_usd, storage_usd)
