"""The scheduler's own transformations on a simulated web, with a clock of our own. Only the requests are made up."""

import math
import random
from collections import Counter
from itertools import pairwise
from statistics import mean

import networkx as nx
import numpy as np
from pyspark.sql import functions as F

from crawler_lib.frontier.order import host_priority
from crawler_lib.frontier.plan import assignments as plan
from crawler_lib.frontier.plan.demand import Limits
from crawler_lib.frontier.plan.hosts import chosen_hosts, with_refusals
from crawler_lib.frontier.schedule import updates as schedule
from crawler_lib.ranking.pagerank import pagerank
from crawler_lib.records.arrow import from_table
from crawler_lib.records.curation import Rank
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import Document, FrontierRow
from crawler_lib.settings.model import Settings
from crawler_lib.tables.columns import FRONTIER_COLUMNS
from crawler_lib.web.change_rate import DAY_S, note_visit
from crawler_lib.web.discovery import Discovery, new_entry
from tests.support.frames import frame_of, tiny_queries

START = 20_000 * DAY_S
ORDER_PAGES, ORDER_ROUNDS, SEEDS = 50_000, 20, 10
FRESH_PAGES, DAYS, WARM_DAYS, ROUNDS_A_DAY = 5_000, 45, 15, 4
SLOWEST, FASTEST = 1 / 365, 4  # changes a day; each page's rate is log-uniform between them, whatever its rank


class SimulatedWeb:
    """In-links follow a power law with the exponent 2.1. Three links in four stay on their host."""

    def __init__(self, pages, seed):
        chance = random.Random(seed)
        hosts = chance.choices(range(pages // 100), [chance.paretovariate(1.5) for _ in range(pages // 100)], k=pages)
        appeal = np.array([chance.paretovariate(1.1) for _ in range(pages)])
        self.urls = [f"https://h{host}.test/{number}" for number, host in enumerate(hosts)]
        self.links = [None] * pages
        everywhere = np.cumsum(appeal).tolist()
        for host in set(hosts):
            own = np.flatnonzero(np.array(hosts) == host).tolist()
            at_home = np.cumsum(appeal[own]).tolist()
            for page in own:
                count = min(round(6 * chance.paretovariate(1.7)), 300)
                near = chance.choices(own, cum_weights=at_home, k=count - count // 4)
                self.links[page] = sorted(
                    {*near, *chance.choices(range(pages), cum_weights=everywhere, k=count // 4)} - {page}
                )
        true = nx.pagerank(nx.DiGraph(dict(enumerate(self.links))), tol=1e-10, max_iter=500)
        self.ranks = np.array([true[page] for page in range(pages)])
        self.rates = np.exp([chance.uniform(math.log(SLOWEST), math.log(FASTEST)) for _ in range(pages)])
        self.seeds = chance.sample(range(pages), SEEDS)


def measure_order(options):
    ratios = []
    for seed in options.seeds:
        web = SimulatedWeb(ORDER_PAGES, seed)
        (best, fetches), (breadth, others) = (_gathered(web, order) for order in ("best-first", "breadth-first"))
        assert fetches == others
        ratios.append(best / breadth)
        most = np.sort(web.ranks)[-fetches:].sum()
        print(
            f"  web {seed}, {fetches:,} fetches: best-first {best:.1%} of all PageRank, breadth-first {breadth:.1%},"
            f" ratio {best / breadth:.2f}; the best pages have {most:.1%}",
            flush=True,
        )
    print(f"  mean ratio {mean(ratios):.2f}")


def _gathered(web, order):
    """The crawl is ranked after each round, on the links that it has seen."""
    settings, wanted = Settings(order=order, scope="web", max_depth=1000), len(web.urls) // 10
    known = {page: new_entry(web.urls[page], None, 0, "seed") for page in web.seeds}
    fetched, discovery = [], Discovery(settings)
    while len(fetched) < wanted:
        limits = Limits(urls=min(wanted // ORDER_ROUNDS, wanted - len(fetched)))
        for page in _planned([one for one in known.values() if one.status == "queued"], settings, limits)[
            : limits.urls
        ]:
            entry, links = known[page], [(web.urls[target], "", False, None, None) for target in web.links[page]]
            entry.status = "parsed"
            fetched.append(page)
            document = Document(*entry.key, entry.url, entry.host, entry.depth, 0, START, "parsed", links=links)
            for found in (one.entry() for one in discovery.found_in(document)):
                if (old := known.setdefault(_number(found.url), found)).depth > found.depth:
                    old.depth, old.score = found.depth, found.score
        places = {page: place for place, page in enumerate(known)}
        edges = np.array([(places[page], places[target]) for page in fetched for target in web.links[page]]).T
        for entry, rank in zip(known.values(), pagerank(len(known), *edges, np.ones(edges.shape[1])), strict=True):
            entry.rank = rank
    return web.ranks[fetched].sum(), len(fetched)


def _planned(queued, settings, limits):
    counts = Counter(one.host for one in queued)
    hosts = frame_of(Host, [Host(name, name, queued=count, due_at=START) for name, count in counts.items()])
    with tiny_queries():
        chosen = with_refusals(
            chosen_hosts(hosts.withColumn("priority", host_priority(settings, START)), hosts, 1, settings),
            hosts,
            None,
            settings,
        )
        rows = plan.assignments(chosen, frame_of(FrontierRow, queued), None, settings, START, limits, False)
        return [_number(row[0]) for row in rows.select(F.explode("entries.url")).collect()]


def measure_freshness(options):
    ratios = []
    for seed in options.seeds:
        web = SimulatedWeb(FRESH_PAGES, seed)
        with tiny_queries():
            visits = _layered_visits(web, options.cycle, np.random.default_rng(seed))
        counts = np.cumsum([0, *map(len, visits)])
        turns = np.random.default_rng(seed).permutation(FRESH_PAGES)
        in_turn = [turns[np.arange(start, end) % FRESH_PAGES] for start, end in pairwise(counts)]
        layers, round_robin = _freshness(web, visits), _freshness(web, in_turn)
        ratios.append(layers / round_robin)
        print(
            f"  web {seed}, {counts[-1]:,} fetches: layers {layers:.1%} fresh by rank, round robin {round_robin:.1%},"
            f" ratio {layers / round_robin:.2f}; with known rates, {_best_freshness(web, counts[-1] / DAYS):.1%}",
            flush=True,
        )
    print(f"  mean ratio {mean(ratios):.2f}")


def _layered_visits(web, cycle_days, chance):
    """The pages of each round. The scheduler knows the ranks, and has to learn the rates."""
    settings = Settings(recrawl_days=cycle_days)
    entries = [new_entry(url, None, 1, "link") for url in web.urls]
    for one in entries:
        one.status, one.sketch, one.fetched_at, one.checked_at = "parsed", b"", START, START
    ranks = [Rank(*one.key, one.url, one.host, FRESH_PAGES * web.ranks[n], 0, None) for n, one in enumerate(entries)]
    rows = schedule.with_ranks(schedule.untouched(frame_of(FrontierRow, entries)), frame_of(Rank, ranks))
    last_days, visits = np.zeros(FRESH_PAGES), []
    for number in range(1, DAYS * ROUNDS_A_DAY + 1):
        day = number / ROUNDS_A_DAY
        table = (
            schedule.with_revisits(rows, settings, now := START + day * DAY_S + 1).select(FRONTIER_COLUMNS).toArrow()
        )
        pages, due = np.array(list(map(_number, table["url"].to_pylist()))), np.array(table["status"]) == "queued"
        changed = due & (chance.random(FRESH_PAGES) > np.exp(-web.rates[pages] * (day - last_days[pages])))
        last_days[pages[due]] = day
        visits.append(pages[due])
        entries = list(from_table(FrontierRow, table))
        for place in np.flatnonzero(due):
            entries[place].status, entries[place].fetched_at = "parsed", now
            note_visit(entries[place], float(changed[place]))
        rows = schedule.untouched(frame_of(FrontierRow, entries))
    return visits


def _freshness(web, visits):
    """The chance that a copy is current, over time and weighted by true rank, from the true rates."""
    last_days, step, shares = np.zeros(FRESH_PAGES), 1 / ROUNDS_A_DAY, []
    for number, pages in enumerate(visits, 1):
        last_days[pages] = day = number * step
        if day > WARM_DAYS:
            until_next_round = -np.expm1(-web.rates * step) / (web.rates * step)
            shares.append(web.ranks @ (np.exp(-web.rates * (day - last_days)) * until_next_round))
    return mean(shares)


def _best_freshness(web, fetches_a_day):
    """What the best fixed interval for each page would give. A price on fetches keeps them few enough."""
    frequencies = np.r_[1e-9, np.geomspace(0.005, ROUNDS_A_DAY, 80)]
    missed = web.rates[:, None] / frequencies
    worth, low, high = web.ranks[:, None] * -np.expm1(-missed) / missed, 1e-9, 1.0
    for _ in range(30):
        best = (worth - (price := math.sqrt(low * high)) * frequencies).argmax(axis=1)
        low, high = (price, high) if frequencies[best].sum() > fetches_a_day else (low, price)
    return worth[np.arange(FRESH_PAGES), best].sum()


def _number(url):
    return int(url.rpartition("/")[2])
