"""What a crawl has to do next, from its last round and its inbox. It needs no Spark."""

import json
from dataclasses import dataclass

from crawler_lib.records.rows import Round
from crawler_lib.settings.model import Settings
from crawler_lib.storage.inbox import Inbox
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.queries import last_round
from crawler_lib.web.pacing import WORTH_WAITING_S

_LINK_SETTINGS = {"scope", "max_depth", "max_url_length", "max_queued_per_host", "trap_patience"}


def link_rules(settings: Settings) -> str:
    """The settings that decide which links are queued. When they change, stored links are judged again."""
    return json.dumps(settings.model_dump(include=_LINK_SETTINGS), sort_keys=True)


@dataclass(frozen=True)
class Outlook:
    last: Round | None
    work: Workspace  # of the next round, which a dead driver may have left open
    inbox: list[str]
    relink: bool
    pages_left: int | None
    due_in_s: float | None
    forget: bool  # something is forgotten, and not yet erased

    @property
    def has_work(self) -> bool:
        return self.has_chores or self.has_due_hosts

    @property
    def has_chores(self) -> bool:
        """Work that waits for no host."""
        return self.work.is_open() or bool(self.inbox) or self.relink or self.forget

    @property
    def has_due_hosts(self) -> bool:
        return self.due_in_s is not None and self.due_in_s <= WORTH_WAITING_S


def look_ahead(store: Store, settings: Settings, now: float) -> Outlook:
    last = last_round(store)
    pages = last.totals.get("pages", 0) if last else 0
    pages_left = None if settings.max_pages is None else max(settings.max_pages - pages, 0)
    due_in_s, relink = None, False
    if last and pages_left != 0:
        due_in_s = None if last.next_due_at is None else last.next_due_at - now
        # Links that a cap or the depth turned away get their second chance when there is nothing else to do.
        idle = due_in_s is None or (due_in_s > WORTH_WAITING_S and last.requests > 0)
        relink = last.link_rules != link_rules(settings) or (last.relink_due and idle)
    forget = len(settings.forgotten) > (last.totals.get("erased", 0) if last else 0)
    work = Workspace(store, last.round + 1 if last else 1)
    return Outlook(last, work, Inbox(store).pending(), relink, pages_left, due_in_s, forget)
