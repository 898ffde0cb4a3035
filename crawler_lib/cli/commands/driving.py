"""The commands that start a crawl and steer it."""

import shlex
import tempfile
import textwrap
from argparse import Namespace
from pathlib import Path

from crawler_lib.cli import flags
from crawler_lib.cli.command import command, flag
from crawler_lib.cli.display import (
    conclude,
    describe_import,
    next_step_hint,
    next_steps,
    showing_progress,
)
from crawler_lib.cli.flags import ROOT, settings_in
from crawler_lib.crawl import Crawl
from crawler_lib.errors import CrawlError, InputError
from crawler_lib.plurals import plural
from crawler_lib.records.vocabulary import Decision
from crawler_lib.reports.samples import sample_texts
from crawler_lib.storage.roots import open_store

_RUN_EXAMPLES = """examples:
  lakecrawl run crawls/docs https://docs.example.org/ --contact you@example.org --max-pages 200
  lakecrawl run crawls/wide --seeds sites.csv --scope web --contact you@example.org
  lakecrawl run crawls/docs        # goes on, with the stored settings

Settings are stored with the crawl. Flags beat LAKECRAWL_* variables, which beat --config."""


@command(
    "crawl a small bundled web, and show its text",
    flag("root", metavar="ROOT", nargs="?", help="a new folder for the crawl (default: a temporary one)"),
    more="It needs no network.",
)
def demo(given: Namespace) -> None:
    from crawler_lib.demo.web import serving

    root = given.root or str(Path(tempfile.mkdtemp(prefix="lakecrawl-"), "demo"))
    if open_store(root).names(""):
        raise InputError(f"{root} is not empty. The demo needs a new folder.")
    with serving() as seeds, showing_progress() as show:
        print(
            f"Crawling a small web on this machine, at one request a second to each host, from {seeds[0]}", flush=True
        )
        Crawl(root).run(seeds, scope="web", network="127.0.0.0/8", on_progress=show)
    print("\nSome of the text:")
    for url, text in sample_texts(open_store(root), 3):
        excerpt = textwrap.shorten(" / ".join(filter(None, text.split("\n"))), 280, placeholder=" ...")
        print(f"\n  {url}\n{textwrap.indent(textwrap.fill(excerpt, 96), '    ')}")
    print()
    conclude(Crawl(root), root)


@command(
    "start a crawl, or go on with it",
    ROOT,
    *flags.SEEDS,
    *flags.CRAWL_SETTINGS,
    flags.SCORE,
    flag("--rounds", type=int, metavar="N", help="stop after this many rounds"),
    more="Ctrl-C saves what was fetched.",
    examples=_RUN_EXAMPLES,
)
def run(given: Namespace) -> None:
    options = {name: getattr(given, name) for name in ("seeds", "column", "rounds", "config", "score")}
    crawl = Crawl(given.root)
    settings = settings_in(given, *options, "urls")
    try:
        with showing_progress() as show:
            crawl.run(given.urls, on_progress=show, **options, **settings)
    except KeyboardInterrupt:
        conclude(crawl, given.root)
        raise
    conclude(crawl, given.root)


@command("add URLs to a crawl, even while it runs", ROOT, *flags.SEEDS)
def seed(given: Namespace) -> None:
    crawl = Crawl(given.root)
    report = crawl.seed(given.urls, seeds=given.seeds, column=given.column)
    skipped = f", and skipped {plural(report.bad, 'bad line')}" if report.bad else ""
    print(f"Added {plural(report.added, 'seed')}{skipped}. {next_step_hint(crawl, given.root)}")


@command("stop requests within 5 s", ROOT, more="The driver saves what it has fetched, and ends.")
def pause(given: Namespace) -> None:
    Crawl(given.root).pause()
    print(f"The crawl is paused: requests stop within 5 s. Lift it with `lakecrawl resume {shlex.quote(given.root)}`.")


@command("lift a pause", ROOT, more="`run` then goes on with the crawl.")
def resume(given: Namespace) -> None:
    crawl = Crawl(given.root)
    crawl.resume()
    print(f"The pause is lifted. {next_step_hint(crawl, given.root)}")


@command(
    "decide on a round that failed a check",
    ROOT,
    flag(
        "decision",
        choices=list(map(str, Decision)),
        help="parse and check its pages again; publish it without the rows that would break a table; or drop its "
        "results and leave its URLs queued",
    ),
    more="The next `run` carries it out.",
)
def unblock(given: Namespace) -> None:
    Crawl(given.root).unblock(given.decision)
    print(f"The next run will {given.decision} the round. Go on with `lakecrawl run {shlex.quote(given.root)}`.")


@command("queue dead letters again", ROOT, *flags.SELECTION, more="The next round fetches them.")
def retry(given: Namespace) -> None:
    crawl = Crawl(given.root)
    count = crawl.retry(reason=given.reason, host=given.host)
    print(f"Queued {plural(count, 'URL')} again. {next_step_hint(crawl, given.root)}" if count else "Nothing to retry.")


@command(
    "have pages visited again now",
    ROOT,
    flag("urls", metavar="URL", nargs="*", help="default: all"),
    flag("--host", help="only this host"),
    more="For a schedule, set recrawl_days.",
)
def refresh(given: Namespace) -> None:
    crawl = Crawl(given.root)
    if count := crawl.refresh(given.urls, host=given.host):
        print(f"Queued {plural(count, 'URL')} for another visit. {next_step_hint(crawl, given.root)}")
    else:
        print("No visited URL matches. `lakecrawl seed` adds a new one.")


@command("extract again from the stored pages", ROOT, *flags.ANY_SETTING, more="It makes no request.")
def reparse(given: Namespace) -> None:
    crawl = Crawl(given.root)
    with showing_progress() as show:
        crawl.reparse(config=given.config, on_progress=show, **settings_in(given))
    conclude(crawl, given.root)


@command(
    "take the pages of WARC files into a crawl",
    ROOT,
    flag("warcs", metavar="WARC", nargs="+", help="a file, a folder, s3://…, https://… or warc.paths.gz"),
    *flags.CONTENT,
    flags.SCORE,
    *flags.ANY_SETTING,
    more="It makes no request to any site.",
    name="import",
)
def import_warc(given: Namespace) -> None:
    crawl = Crawl(given.root)
    with showing_progress() as show:
        settings = settings_in(given, "warcs", "score")
        done = crawl.import_warc(given.warcs, score=given.score, config=given.config, on_progress=show, **settings)
    print(describe_import(done))
    if done.missing:
        raise CrawlError(
            f"{plural(len(done.missing), 'file')} could not be had. The same command tries only those again."
        )
    if done.damaged and len(done.damaged) == done.files and not (done.pages or done.skipped):
        raise CrawlError("No record could be read. Check the files, and run the same command again.")
    print(next_steps(crawl.status(), given.root))


COMMANDS = (
    demo,
    run,
    seed,
    pause,
    resume,
    unblock,
    retry,
    refresh,
    reparse,
    import_warc,
)
