"""Fetches one URL in this process, by the fetcher of a round and so under all its rules. Nothing is kept."""

import os
import tempfile
from collections import Counter
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from crawler_lib.extract.staging import PageStager
from crawler_lib.fetcher.site_files.file_cache import TRIES
from crawler_lib.fetcher.slot import Slot, SlotLimits
from crawler_lib.frontier.seeds.files import SeedReport, read_urls
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import FrontierRow, Page
from crawler_lib.records.vocabulary import Reason, Status, Via
from crawler_lib.records.work import Assignment, Outcome, Snapshot
from crawler_lib.settings.access import keyring_of
from crawler_lib.settings.model import Settings
from crawler_lib.storage.parquet import read_records
from crawler_lib.storage.roots import open_store
from crawler_lib.storage.sealing import seal
from crawler_lib.storage.spool import Spool
from crawler_lib.storage.workspace import Workspace
from crawler_lib.web.discovery import new_entry
from crawler_lib.web.pacing import WORTH_WAITING_S
from crawler_lib.web.redirects import MAX_HOPS
from crawler_lib.web.urls import host_of

MAX_PASSES = 4 * MAX_HOPS  # each other host that a redirect leads to takes one, also that of a robots.txt


class Probed(NamedTuple):
    entry: FrontierRow  # the last of its redirects
    requests: list[Page]


def probe(seed: FrontierRow, settings: Settings, hosts: dict[str, Host]) -> Probed:
    """Fetch a URL and follow its redirects. Unlike a round, it retries nothing but a failing tdmrep.json.

    `hosts` keeps their clocks and their robots.txt, for the caller's next probe.
    """
    entry, requests = seed, list[Page]()
    failed_before = Counter({name: host.failures for name, host in hosts.items()})
    with tempfile.TemporaryDirectory() as folder:
        for number in range(MAX_PASSES):
            hosts.setdefault(entry.host, Host(entry.host, entry.domain))
            entry, pages = _pass(Workspace(open_store(folder), number), entry, hosts, failed_before, settings)
            requests += pages
            if entry.status == Status.REDIRECTED and entry.redirects < MAX_HOPS:
                target = new_entry(str(entry.final_url), None, 0, Via.REDIRECT, entry.url, entry.kind)
                entry = replace(target, redirects=entry.redirects + 1)
            elif entry.status != Status.QUEUED or not any(host.errands for host in hosts.values()):
                break
    return Probed(entry, requests)


def _pass(
    work: Workspace, entry: FrontierRow, hosts: dict[str, Host], failed_before: Counter[str], settings: Settings
) -> tuple[FrontierRow, list[Page]]:
    def refusal(name: str) -> Reason | None:
        listed = (
            (host_of(url) for url, *_ in read_urls(settings.block_file, SeedReport())) if settings.block_file else ()
        )
        blocked = chain(settings.block, listed)
        return Reason.DENIED if any(f".{name}".endswith(f".{domain}") for domain in blocked) else None

    def all_is_well() -> bool:
        return all(host.failures <= failed_before[name] + (TRIES if host.robots else 0) for name, host in hosts.items())

    plan = [Assignment(host, [entry] * (name == entry.host), None, refusal(name)) for name, host in hosts.items()]
    keyring, limits = keyring_of(settings.access, settings.proxy, os.environ), SlotLimits(work.round, WORTH_WAITING_S)
    Slot(plan, settings, keyring, limits, Spool(work, 0), all_is_well, PageStager(work, settings)).run()
    sealed = seal(work, "done", 0)
    snapshots = (one for file in sealed.snapshots for one in read_records(work.store, file.key, Snapshot))
    for file_request in {file_request for snapshot in snapshots for file_request in snapshot.outbox}:
        hosts.setdefault(file_request.host, Host(file_request.host, file_request.domain)).errands.append(file_request)
    outcomes = [one for file in sealed.outcomes for one in read_records(work.store, file.key, Outcome)]
    last = max((one for one in outcomes if not one.only_found), key=lambda one: one.step, default=Outcome(0, entry))
    pages = [page for file in sealed.pages for page in read_records(work.store, file.key, Page)]
    return last.entry, sorted(pages, key=lambda page: page.fetched_at)
