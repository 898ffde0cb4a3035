"""Looks for mirrors among all the hosts. That reads every page's row, so it is done each time the crawl has doubled."""

import logging

from crawler_lib.frontier.mirrors.detection import LEAST_PAGES, mirrors
from crawler_lib.frontier.views import PAGES_WITH_TEXT
from crawler_lib.logs import log
from crawler_lib.records.rounds import Round
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.merges import replace_all
from crawler_lib.tables.queries import rows

MOST_LOGGED = 100


def is_due(last: Round) -> bool:
    doubled = last.totals.get("pages", 0) >= 2 * max(last.carry.pages_at_mirrors, LEAST_PAGES)
    return doubled and last.hosts > 1


def find_mirrors(lake: Lake, work: Workspace, pages: int) -> int:
    """Write the `mirrors` table anew. Returns `pages`, the crawl's size at this search."""
    found = mirrors(lake.query(PAGES_WITH_TEXT), lake.snapshot("hosts"))
    with lake.tuned_for(pages):
        lake.stage(found, work.key("mirrors"))
    replace_all(lake, "mirrors", lake.store.keys(work.key("mirrors")))
    if log.isEnabledFor(logging.INFO):
        for row in rows(lake.store, f"select * from $mirrors order by pages desc limit {MOST_LOGGED}"):
            log.info("%(host)s is a mirror of %(original)s: %(pages)s pages are equal by their %(seen_by)s.", row)
    return pages
