"""Runs one real fetch task in this process, without Spark."""

import os
import tempfile
import threading
from dataclasses import dataclass

from crawler_lib.fetcher.slot import SlotLimits
from crawler_lib.fetcher.task import fetch_slot
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import Page
from crawler_lib.records.vocabulary import Via
from crawler_lib.records.work import Assignment, Outcome, Snapshot
from crawler_lib.settings.access import keyring_of
from crawler_lib.settings.model import Settings
from crawler_lib.storage import permit
from crawler_lib.storage.parquet import read_records, write_records
from crawler_lib.storage.roots import open_store
from crawler_lib.storage.sealing import seal
from crawler_lib.storage.workspace import Workspace
from crawler_lib.web.discovery import new_entry
from crawler_lib.web.urls import normal_forms

QUICK = {"network": "127.0.0.0/8", "delay_s": 0.02, "timeout_s": 2, "shared_requests_per_s": 1000, "sitemaps": False}


def entry(url, depth=0):
    return new_entry(*normal_forms(url), depth, Via.LINK if depth else Via.SEED)


def assignments(urls, depth=0, **state):
    hosts = {}
    for one in (entry(url, depth) for url in urls):
        work = hosts.setdefault(one.host, Assignment(Host(one.host, one.domain, **state), [], []))
        work.entries.append(one)
        work.known_keys = sorted([*work.known_keys, one.key_hi])
        work.state.queued += 1
    return list(hosts.values())


@dataclass
class Fetched:
    entries: dict
    pages: list
    hosts: dict
    outbox: list
    outage: str | None

    def verdict(self, url):
        return self.entries[url].status, self.entries[url].reason


def fetch(urls, *, seconds=8, max_pages=None, revoke_after_s=None, attempts=1, **settings):
    """`urls` are URLs or assignments. `attempts` run side by side, as Spark's speculation would."""
    plan = urls if isinstance(urls[0], Assignment) else assignments(urls)
    with tempfile.TemporaryDirectory() as root:
        store = open_store(root)
        work = Workspace(store, 1)
        write_records(store, "plan", Assignment, plan)
        permit.renew(work)
        if revoke_after_s:
            threading.Timer(revoke_after_s, permit.revoke, [work]).start()
        chosen = Settings(**QUICK | settings)
        task = (
            work,
            chosen,
            keyring_of(chosen.access, chosen.proxy, os.environ),
            0,
            ["plan"],
            SlotLimits(1, seconds, max_pages),
        )
        twins = [threading.Thread(target=fetch_slot, args=task) for _ in range(attempts - 1)]
        for twin in twins:
            twin.start()
        fetch_slot(*task)
        for twin in twins:
            twin.join()
        sealed = seal(work, "done", 0)

        def read(name, record):
            return [row for file in getattr(sealed, name) for row in read_records(store, file.key, record)]

        outcomes = {
            one.entry.key: one.entry
            for one in sorted(read("outcomes", Outcome), key=lambda one: (not one.only_found, one.step))
        }
        snapshots = {one.state.host: one for one in sorted(read("snapshots", Snapshot), key=lambda one: one.step)}
        return Fetched(
            entries={one.url: one for one in outcomes.values()},
            pages=read("pages", Page),
            hosts={host: one.state for host, one in snapshots.items()},
            outbox=[errand for one in snapshots.values() for errand in one.outbox],
            outage=sealed.outage,
        )
