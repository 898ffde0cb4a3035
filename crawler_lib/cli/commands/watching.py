"""The commands that tell how a crawl, a URL or a page has fared."""

import json
import os
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from crawler_lib.cli import flags
from crawler_lib.cli.command import command, flag
from crawler_lib.cli.display import describe, describe_failures
from crawler_lib.cli.flags import ROOT, settings_in
from crawler_lib.crawl import Crawl
from crawler_lib.errors import InputError
from crawler_lib.settings.sources import resolve
from crawler_lib.storage.control import Control
from crawler_lib.storage.local import LocalStore
from crawler_lib.storage.roots import open_store


@command("show a crawl's state and counts", ROOT, flags.JSON)
def status(given: Namespace) -> None:
    current = Crawl(given.root).status()
    print(json.dumps(asdict(current), indent=2) if given.json else describe(current))


@command(
    "write the crawl's figures as one HTML page",
    ROOT,
    flag("--out", default="crawl-report.html", metavar="FILE", help="default: crawl-report.html"),
)
def report(given: Namespace) -> None:
    page = Crawl(given.root).report()
    out = Path(given.out)
    try:
        if out.is_file() and b'<meta name="generator" content="lakecrawl' not in out.read_bytes()[:1000]:
            raise InputError(f"{out} exists, and is not an earlier report. Give another name with --out.")
        if out.exists() and not out.is_file():  # such as /dev/stdout
            out.write_text(page, encoding="utf-8")
        else:
            with LocalStore(out.resolve().parent).writing(out.resolve().name) as draft:
                draft.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Give another file with --out.") from None
    print(f"Wrote {out}. Open it in a browser.")


@command(
    "tell what became of a URL",
    ROOT,
    flag("url", metavar="URL", nargs="?", help="default: a line for each of the first seeds"),
    more="It also answers for a URL that was never queued.",
)
def why(given: Namespace) -> None:
    print(Crawl(given.root).why(given.url) or "No round has taken the seeds yet.")


@command(
    "list dead letters by reason and host",
    ROOT,
    *flags.SELECTION,
    flag("--limit", type=int, default=50, metavar="N", help="the largest N groups (default: 50)"),
    flags.JSON,
)
def failed(given: Namespace) -> None:
    groups = Crawl(given.root).failed(reason=given.reason, host=given.host, limit=given.limit)
    if given.json:
        print(json.dumps(list(map(asdict, groups)), indent=2))
    elif groups:
        print(f"{describe_failures(groups)}\n\n`lakecrawl retry` takes the same arguments, and queues them again.")
    else:
        print("No URL matches." if given.reason or given.host else "There are no dead letters.")


@command(
    "show what the rules and the extractor make of a page",
    flag("what", metavar="URL_OR_FILE", help="a page, a PDF, a sitemap or a feed"),
    flag("--url", help="where the file came from, for its rule and its links"),
    flag("--root", metavar="ROOT", help="start from the settings of this crawl"),
    flag("--dropped", action="store_true", help="show all visible text, and mark what was dropped"),
    flag("--pick", action="store_true", help="make a rule by clicking, and save it in the --config file"),
    *flags.PATTERNS,
    *flags.REQUESTS,
)
def inspect(given: Namespace) -> None:
    from crawler_lib.reports import inspection

    stored = Control(open_store(given.root)).required_settings() if given.root else {}
    if given.pick and not given.config:
        raise InputError("--pick needs --config FILE.toml, where it saves the rule. The file may be new.")
    is_new = given.pick and not os.path.exists(given.config)
    settings = resolve(stored, None if is_new else given.config, os.environ, settings_in(given))
    if given.pick:
        from crawler_lib.picker.server import serve_picker

        serve_picker(given.what, given.url, settings, Path(given.config))
    else:
        print(inspection.inspect(given.what, given.url, settings, given.dropped))


COMMANDS = (
    status,
    report,
    why,
    failed,
    inspect,
)
