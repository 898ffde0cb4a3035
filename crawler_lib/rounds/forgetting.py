"""`forget`: works out all that has to go, notes it in the settings, and has a round erase it."""

from collections import Counter

from crawler_lib.corpus.curate import pair_new_texts
from crawler_lib.erasure.related import Related, find_related
from crawler_lib.erasure.report import Erased
from crawler_lib.erasure.step import find_erasable
from crawler_lib.erasure.target import near_misses
from crawler_lib.rounds.access import CrawlAccess
from crawler_lib.rounds.driver import Driver
from crawler_lib.storage.control import Control
from crawler_lib.storage.store import Store
from crawler_lib.tables.jobs import holding_all_leases
from crawler_lib.tables.published import published
from crawler_lib.web.forgotten import forgotten, mark_of

MOST_EXPLAINED = 20


def forget(store: Store, marks: dict[str, str]) -> Erased:
    """`marks` has the mark of each target. The caller holds the crawl's lease."""
    access = CrawlAccess(store)
    before = access.stored_settings()
    earlier = Driver(store, before).forget()  # an open round may have more of it, and an earlier erasure may be open
    lake = access.lake()
    with holding_all_leases(store):  # first, so that nothing is marked unless it can be erased
        pair_new_texts(lake, published(store), before)
        related = find_related(lake, tuple(marks.values()))
        settings = before.model_copy(
            update={"forgotten": tuple(sorted({*before.forgotten, *_all_marks(marks, related)}))}
        )
        Control(store).save_settings(settings.model_dump(mode="json"))
    counts = Counter(earlier) + Counter(Driver(store, settings).forget())
    new = {text: mark for text, mark in marks.items() if mark not in before.forgotten}
    return _report(store, new, related, counts)


def count_erasable(store: Store, marks: dict[str, str]) -> Erased:
    """Change nothing. Near-duplicates are then those of the last curation."""
    lake = CrawlAccess(store).lake()
    related = find_related(lake, tuple(marks.values()))
    return _report(store, marks, related, find_erasable(lake, forgotten(_all_marks(marks, related)), None).counts)


def _all_marks(marks: dict[str, str], related: Related) -> tuple[str, ...]:
    return (*marks.values(), *map(mark_of, [*related.copies, *related.parts]))


def _report(store: Store, marks: dict[str, str], related: Related, counts: dict[str, int]) -> Erased:
    texts = [text for text, mark in marks.items() if mark not in related.matched]
    unmatched = {text: near_misses(store, text) if number < MOST_EXPLAINED else [] for number, text in enumerate(texts)}
    return Erased(**counts, copies=related.copies, other_copies=related.other_copies, unmatched=unmatched)
