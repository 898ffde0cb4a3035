"""What a crawl has to do next, from its last round and its inbox. It needs no Spark."""

import json
from dataclasses import dataclass

from crawler_lib.frontier.inbox import Inbox
from crawler_lib.records.rounds import Round
from crawler_lib.settings.model import Settings
from crawler_lib.storage import steps
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.queries import last_round
from crawler_lib.web.pacing import WORTH_WAITING_S

_LINK_SETTINGS = {
    *("scope", "include", "exclude", "own_hosts", "max_depth", "max_url_length", "max_queued_per_host"),
    *("trap_patience", "feeds"),
}
_RECRAWL_SETTINGS = {"recrawl_days", "daily_share", "realtime_share", "round_s"}


def link_rules(settings: Settings) -> str:
    """The settings that decide which links are queued. When they change, stored links are judged again."""
    return json.dumps(settings.model_dump(mode="json", include=_LINK_SETTINGS), sort_keys=True)


def recrawl_rules(settings: Settings) -> str:
    """The settings that decide when a URL is due again."""
    return json.dumps(settings.model_dump(mode="json", include=_RECRAWL_SETTINGS), sort_keys=True)


@dataclass(frozen=True)
class PendingWork:
    last: Round | None
    work: Workspace  # of the next round, which a dead driver may have left open
    inbox: list[str]
    relink: bool
    pages_left: int | None
    due_in_s: float | None  # until a host is
    refresh_in_s: float | None  # until the recrawl has URLs to queue
    forget: bool  # something is forgotten, and not yet erased
    take_pending: bool  # links wait for their buckets, and no round will come to those in time
    relink_after: int = 0  # the last round whose links need not be judged again

    @property
    def pages(self) -> int:
        return self.last.totals.get("pages", 0) if self.last else 0

    @property
    def has_work(self) -> bool:
        return self.has_driver_work or (self.wait_s is not None and self.wait_s <= WORTH_WAITING_S)

    @property
    def has_driver_work(self) -> bool:
        """Whether there is work that needs no host to be due."""
        wanted = self.relink or self.forget or self.refresh_due or self.take_pending
        return wanted or bool(self.inbox) or self.work.is_done(steps.OPEN)

    @property
    def refresh_due(self) -> bool:
        return self.refresh_in_s is not None and self.refresh_in_s <= 0

    @property
    def wait_s(self) -> float | None:
        """Seconds until anything is due, or None if nothing ever will be."""
        return min((one for one in (self.due_in_s, self.refresh_in_s) if one is not None), default=None)


def pending_work(store: Store, settings: Settings, now: float) -> PendingWork:
    last = last_round(store)
    pages = last.totals.get("pages", 0) if last else 0
    pages_left = None if settings.max_pages is None else max(settings.max_pages - pages, 0)
    due_in_s = None
    refresh_in_s = None
    relink = False
    take_pending = False
    relink_after = 0
    forget = len(settings.forgotten) > (last.carry.erased if last else 0)
    if last:
        state = last.carry
        due_at = state.revisit_at if pages_left == 0 else last.next_due_at
        due_in_s = None if due_at is None else due_at - now
        idle = due_in_s is None or due_in_s > WORTH_WAITING_S
        take_pending = state.links_pending and (forget or (idle and pages_left != 0))
        # Links that a cap or the depth turned away get their second chance when there is nothing else to do.
        only_revisits = last.totals.get("queued", 0) == last.totals.get("revisits", -1)
        second_chance = state.relink_due and (due_in_s is None or ((idle or only_revisits) and last.requests > 0))
        new_rules = _have_changed(state.link_rules, link_rules(settings))
        relink_after = 0 if new_rules else state.relinked_to
        relink = pages_left != 0 and (new_rules or second_chance or relink_after > 0)
        if settings.recrawl_days:
            outdated = _have_changed(state.recrawl_rules, recrawl_rules(settings)) or (state.reschedule_due and idle)
            refresh_in_s = 0 if outdated else None if state.refresh_at is None else state.refresh_at - now
    work = Workspace(store, last.round + 1 if last else 1)
    inbox = Inbox(store).pending()
    return PendingWork(
        last, work, inbox, relink, pages_left, due_in_s, refresh_in_s, forget, take_pending, relink_after
    )


def _have_changed(stored: str, current: str) -> bool:
    """Compare two values of `link_rules` or `recrawl_rules`. A setting that `stored` lacks was at its default."""
    before = json.loads(stored or "{}")
    defaults = Settings().model_dump(mode="json")
    return not stored or any(before.get(name, defaults[name]) != value for name, value in json.loads(current).items())
