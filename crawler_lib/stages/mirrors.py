"""Looks for mirrors among all the hosts. That reads every page's row, so it is done each time the crawl has doubled."""

from crawler_lib.frames.corpus import pages_with_text
from crawler_lib.frames.mirrors import LEAST_PAGES, mirrors
from crawler_lib.records.rounds import Round
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.merges import replace_all


def is_due(last: Round) -> bool:
    doubled = last.totals.get("pages", 0) >= 2 * max(last.carry.pages_at_mirrors, LEAST_PAGES)
    return doubled and last.hosts > 1


def find_mirrors(lake: Lake, work: Workspace, pages: int) -> int:
    """Returns the number of pages that it went by."""
    found = mirrors(pages_with_text(lake.snapshot("documents"), lake.snapshot("frontier")), lake.snapshot("hosts"))
    with lake.tuned_for(pages):
        lake.stage(found, work.key("mirrors"))
    replace_all(lake, "mirrors", lake.store.keys(work.key("mirrors")))
    return pages
