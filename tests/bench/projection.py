"""A model of a round's time, and from it the cores and dollars for 10 billion pages in 5 days.

The costs of a page are from the benchmark `speed` on the wild web, those of a URL from `frontier`, `round_s` from
`round`, and that of curation from `selection`. `text_core_s` is from look-ups in 400,000 and in 4 million texts.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from crawler_lib.frontier.buckets import CHOICE, MOST_LAYERS
from crawler_lib.settings.model import Settings
from crawler_lib.storage.store import PARALLEL_REQUESTS
from tests.support.crawls import table

PAGES, DAYS, ROUND_S = 10e9, 5, 600
# Assumptions about the web and the store
URLS, HOSTS = 50e9, 200e6
HOST_GAP_S = 2.1  # between two pages of a host: 1.25 s of delay, 0.5 s of response, and one request in six gives none
STORED_BYTES_PER_PAGE = 50e3
S3_LATENCY_S, S3_USD_PER_REQUEST = 0.03, 5e-6  # the price of a PUT, for every request


@dataclass(frozen=True)
class Costs:
    """What each step costs. A name that ends in `core_s` is work that all cores share."""

    page_cpu_s: float = 0.0274  # all processes' CPU for a page, start-up included
    fetch_core_s: float = 0.0263  # to fetch and parse a page
    merge_core_s: float = 0.0034  # to plan, stage, check and merge it
    url_core_s: float = 2.9e-6  # for each known URL of the bucket, and each known host
    text_core_s: float = 0.56e-6  # for each stored text
    round_s: float = 4.0  # the driver's planning of queries
    start_s: float = 8.0  # what the first round of a Spark application takes more
    slot_requests: float = 94  # to S3, for each slot in a round of 30 s
    recurring_share: float = 0.5  # assumed: those of them that a longer round makes again every 30 s
    curate_core_s: float = 0.0074  # to label a text and find its duplicates
    sort_core_s: float = 20e-6  # for each URL of a bucket that upkeep sorts again


class RoundTime(NamedTuple):
    fetch_s: float
    shared_s: float  # the other steps, on all cores
    serial_s: float  # the driver alone


def round_time(costs, cores, pages, hosts, rows, texts, on_s3=False):
    """`hosts` are those of the round, and `rows` the known URLs and hosts that it reads."""
    fetch_s = max(pages * costs.fetch_core_s / cores, HOST_GAP_S * pages / max(hosts, 1))
    shared_s = (pages * costs.merge_core_s + rows * costs.url_core_s + texts * costs.text_core_s) / cores
    # The upper bound: as if the driver made all of each slot's requests itself.
    store_s = on_s3 * cores * costs.slot_requests * S3_LATENCY_S / PARALLEL_REQUESTS
    return RoundTime(fetch_s, shared_s, costs.round_s + store_s)


def project(costs, cores):
    """The days, the number of rounds, and the time of the middle round."""
    pages, hosts = cores * ROUND_S / costs.fetch_core_s, cores * Settings().hosts_per_slot
    rows = CHOICE * hosts * URLS / HOSTS + HOSTS
    middle = round_time(costs, cores, pages, hosts, rows, PAGES / 2, on_s3=True)
    upkeep_s = (rows - HOSTS) * costs.sort_core_s / MOST_LAYERS / cores
    middle = middle._replace(shared_s=middle.shared_s + upkeep_s)
    return PAGES / pages * sum(middle) / 86_400, PAGES / pages, middle


def measure(options):
    costs, prices = replace(Costs(), **dict(options.cost)), Settings()
    for root in options.crawls:
        modelled, real = _compare(costs, root)
        print(f"  {root}: {modelled:.0f} s by the model, {real:.0f} s in fact: {modelled / real - 1:+.0%}")
    cores = next((cores for cores in range(8, 20_000, 8) if project(costs, cores)[0] <= DAYS), None)
    if cores is None:
        raise SystemExit(f"No number of cores takes {DAYS} days. The least is {_least_days(costs):.1f}.")
    (days, rounds, one), alone = project(costs, cores), PAGES * costs.page_cpu_s / (DAYS * 86_400)
    requests = rounds * cores * costs.slot_requests * (1 + costs.recurring_share * (ROUND_S / 30 - 1))
    curation_usd = PAGES * costs.curate_core_s / 3_600 * prices.usd_per_core_hour
    print(
        f"  {days:.1f} days on {cores} cores, {cores / alone:.2f} times the {alone:.0f} that the pages' CPU needs\n"
        f"  {rounds:.0f} rounds: fetch {one.fetch_s:.0f} s, other steps {one.shared_s:.0f} s,"
        f" the driver alone {one.serial_s:.0f} s ({one.serial_s / sum(one):.0%})\n"
        f"  ${days * 24 * cores * prices.usd_per_core_hour:,.0f} for cores, ${curation_usd:,.0f} to curate once,"
        f" ${requests * S3_USD_PER_REQUEST:,.0f} for {requests / 1e9:.1f} billion requests to S3,"
        f" ${PAGES * STORED_BYTES_PER_PAGE / 1e12 * prices.usd_per_tb_month:,.0f} a month for storage"
    )


def _least_days(costs):
    return min(project(costs, cores)[0] for cores in range(8, 20_000, 8))


def _compare(costs, root):
    """The modelled and the real seconds of a crawl in a folder, which one `run` made and which has no buckets."""
    modelled, real, urls, texts = costs.start_s, 0.0, 0, 0
    for row in sorted(table(root, "rounds"), key=lambda row: row["round"]):
        modelled += sum(round_time(costs, row["cores"], row["pages"], row["hosts"], urls, texts))
        real += sum(seconds for _, seconds in row["seconds"])
        urls, texts = urls + row["new_urls"], texts + row["new_texts"]
    if not real:
        raise SystemExit(f"{root} has no finished round. Give the folder of a crawl that has run.")
    return modelled, real
