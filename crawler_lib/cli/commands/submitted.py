"""The commands that only spark-submit runs, by their files in `jobs/`."""

import re
from argparse import Namespace
from dataclasses import asdict

from crawler_lib.cli import flags
from crawler_lib.cli.command import command, flag
from crawler_lib.cli.commands.contents import check_export, export
from crawler_lib.cli.commands.driving import run, seed
from crawler_lib.cli.display import (
    print_with_time,
)
from crawler_lib.cli.flags import ROOT
from crawler_lib.crawl import Crawl
from crawler_lib.errors import BlockedError, BusyError, InputError
from crawler_lib.records.vocabulary import Decision
from crawler_lib.rounds.region import serve_region
from crawler_lib.settings.sources import resolve
from crawler_lib.storage.control import Control
from crawler_lib.storage.roots import open_store

_COUNTS = ("rounds", "pages", "texts", "requests")


@command(
    "runs one round of a crawl",
    ROOT,
    *flags.SEEDS,
    *flags.CRAWL_SETTINGS,
    flag(
        "--outcome",
        metavar="NAME",
        help="for a scheduler: tell how the round ended in ROOT/_control/outcomes/NAME.json, and exit with 0 also "
        "when the crawl is busy or blocked",
    ),
    flags.SCORE,
    flag("--check-export", action="append", metavar="WORD", help="the arguments of a later export, to refuse them now"),
    flag("--unblock", choices=list(map(str, Decision)), help="first decide so on a round that is blocked, if one is"),
    flag("--rounds", type=int, default=1, metavar="N", help="up to this many, and not just one"),
    name="crawl_round.py",
)
def scheduled_round(given: Namespace) -> None:
    if given.check_export:
        check_export(export.own_parser().parse_args([given.root, *given.check_export]), given.score)
    if given.unblock and Control(open_store(given.root)).exists() and Crawl(given.root).status().state == "blocked":
        Crawl(given.root).unblock(given.unblock)
    if given.outcome is None:
        return run.function(given)
    if not re.fullmatch(r"[\w-]{1,100}", given.outcome, re.ASCII):
        raise InputError("Bad value for --outcome: give up to 100 letters, digits, - and _.")
    try:
        run.function(given)
        current = Crawl(given.root).status()
        # Whoever has the lease by now may not be there to crawl, so the scheduler is to come back.
        state = "stopped" if current.state == "running" else current.state
        detail = current.detail
        is_stalled = state == "waiting" and current.urls["queued"] > 0
    except (BusyError, BlockedError) as error:
        state = "busy" if isinstance(error, BusyError) else "blocked"
        detail = str(error)
        is_stalled = False
        print(detail)
        if state == "busy" and (given.urls or given.seeds):
            seed.function(given)
    counts = {name: value for name, value in asdict(Crawl(given.root).status()).items() if name in _COUNTS}
    outcome = {"state": state, "detail": detail, "is_stalled": is_stalled, **counts}
    Control(open_store(given.root)).save_outcome(given.outcome, outcome)
    return None


@command(
    "fetches one region's slots of each round",
    ROOT,
    flag("region", metavar="REGION", help="its name in the crawl's settings"),
    flag(
        "--idle", type=float, default=3600, metavar="SECONDS", help="end after this long without work (default: 3600)"
    ),
    name="fetch_region.py",
)
def fetch_region(given: Namespace) -> None:
    store = open_store(given.root)
    serve_region(
        store, resolve(Control(store).required_settings(), None, {}, {}), given.region, given.idle, print_with_time
    )
