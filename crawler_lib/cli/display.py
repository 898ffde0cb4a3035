"""Progress and summaries, for a terminal or a log."""

import contextlib
import shlex
import sys
import textwrap
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from crawler_lib.crawl import Crawl
from crawler_lib.erasure.report import Erased
from crawler_lib.importer.report import Imported
from crawler_lib.plurals import plural
from crawler_lib.reports.failures import FailureGroup
from crawler_lib.reports.status import CrawlStatus
from crawler_lib.reports.wording import explain, printable
from crawler_lib.rounds.progress import Progress

LOG_EVERY_S = 5.0
STEP_EVERY_S = 15.0
MOST_SHARES = 12
MOST_DAMAGED = 20
MOST_COPIES = 20


@contextlib.contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    """One live line on a terminal. Otherwise a plain line at each stage and every few seconds."""
    if not sys.stderr.isatty():
        yield _PlainLines()
        return
    from rich.console import Console
    from rich.progress import Progress as Live
    from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
    with Live(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as live:
        task = live.add_task("reading seeds")
        yield lambda progress: live.update(task, description=_line(progress))


@contextlib.contextmanager
def showing_steps() -> Iterator[Callable[[str], None]]:
    """A line for each step of a job on Spark, which is repeated with the count of its tasks while it lasts."""
    steps: list[str] = []
    ended = threading.Event()

    def show(step: str) -> None:
        steps.append(step)
        print(time.strftime("%H:%M:%S"), step, file=sys.stderr, flush=True)

    def repeat() -> None:
        while not ended.wait(STEP_EVERY_S):
            if steps:
                from crawler_lib.tables.session import running_tasks

                done, total = running_tasks()
                tasks = f": {done:,} of this stage's {plural(total, 'task')} done" if total else ""
                print(time.strftime("%H:%M:%S"), f"{steps[-1]}{tasks}", file=sys.stderr, flush=True)

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield show
    finally:
        ended.set()


class _PlainLines:
    def __init__(self) -> None:
        self._stage: tuple[int, str] | None = None
        self._printed_at = 0.0

    def __call__(self, progress: Progress) -> None:
        stage = (progress.round, progress.stage)
        now = time.monotonic()
        if stage != self._stage or now - self._printed_at >= LOG_EVERY_S:
            self._stage = stage
            self._printed_at = now
            print(time.strftime("%H:%M:%S"), _line(progress), file=sys.stderr, flush=True)


def _line(progress: Progress) -> str:
    line = f"round {progress.round}  {progress.stage:<6} {plural(progress.pages, 'page')}"
    if progress.stage != "fetch":
        return line
    return f"{line}  {progress.pages_per_s:,.1f} pages/s  {plural(progress.hosts, 'host')}"


def describe(status: CrawlStatus) -> str:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items(), key=lambda x: -x[1]) if count)

    totals = (plural(status.pages, "page"), plural(status.texts, "distinct text"), plural(status.rounds, "round"))
    rate = f"{status.pages_per_s:,.1f} pages/s from {plural(status.hosts, 'host')}"
    rows = {
        "stage": f"{status.stage}, {rate}" if status.stage == "fetch" else status.stage,
        "stored": ", ".join(totals),
        "URLs": listed(status.urls),
        "wanted": _wanted(status.wanted_by_round),
        "revisits": status.revisited and f"{status.revisited:,}, of which {status.changed:,} found a change",
        "sitemaps, feeds": status.listings and f"{status.listings:,} known or tried",
        "images": status.images and f"{status.images:,} stored",
        "PDFs": status.skipped_pdfs
        and f"{status.skipped_pdfs:,} skipped; run again with --media html,pdf to take them",
        "links not queued": listed(status.rejected),
        "checks": _checks(status.checks),
        "next due": status.state == "waiting" and status.next_due_at,
    }
    lines = [f"  {name:<17} {value}" for name, value in rows.items() if value]
    return "\n".join([f"The crawl is {status.state}: {status.detail}.", *lines])


def _wanted(by_round: list[dict[str, int]]) -> str:
    pages = sum(one["pages"] for one in by_round)
    if not pages:
        return ""
    wanted = sum(one["wanted"] for one in by_round)
    shown = by_round[-MOST_SHARES:]
    shares = " ".join(f"{one['wanted'] / one['pages']:.0%}" for one in shown)
    return f"{wanted:,} of {plural(pages, 'page')}; by round, up to {shown[-1]['round']}: {shares}"


def _checks(checks: list[dict[str, Any]]) -> str:
    failed = [
        f"{check['name']} {'FAILED' if check['blocks'] else 'warns'} ({check['observed']:.3g}, over {check['most']:g})"
        for check in checks
        if not check["passed"]
    ]
    passed = f"{len(checks) - len(failed)} of {len(checks)} passed in the last round"
    return "; ".join([passed, *failed]) if checks else ""


def next_steps(status: CrawlStatus, root: str) -> str:
    where = shlex.quote(root)
    out = shlex.quote(f"{root.rstrip('/')}-text")
    steps = [
        (status.state == "paused", f"resume {where}", "lift the pause, then run again"),
        (status.state in ("stopped", "waiting"), f"run {where}", "go on"),
        (status.texts > 0, f'sql {where} "select url, title from corpus"', "look at the text"),
        (status.texts > 0, f"export {where} {out}", "write the text"),
        (status.rounds > 0, f"report {where}", "see it on one page"),
        (status.urls["failed"] > 0, f"failed {where}", "list the dead letters"),
        (True, f"why {where} URL", "ask about one URL"),
    ]
    width = max(len(command) for wanted, command, _ in steps if wanted)
    return "\n".join(
        ["Next:", *(f"  lakecrawl {command:<{width}}  # {why}" for wanted, command, why in steps if wanted)]
    )


def describe_import(done: Imported) -> str:
    lines = [f"Imported {plural(done.pages, 'page')} from {plural(done.files, 'file')}."]
    if done.files_known:
        lines.append(f"{plural(done.files_known, 'file')} had been imported already.")
    if done.skipped:
        lines.append("Records that were left out:")
    lines += [f"{count:>12,}  {explain(reason)}" for reason, count in done.skipped.items()]
    if done.without_site_files:
        lines.append(
            f"No robots.txt and no tdmrep.json is known for {plural(done.without_site_files, 'page')}, so only "
            "their own headers and tags were read for consent."
        )
    if done.files and not (done.pages or done.skipped or done.damaged):
        lines.append("The files hold no pages. WET and WAT files have none: give the WARC files.")
    faults = [f"  {source}: {fault}" for source, fault in done.damaged.items()]
    if faults:
        lines += ["Damaged files, whose whole records were taken:", *faults[:MOST_DAMAGED]]
    if len(faults) > MOST_DAMAGED:
        lines.append("  The table `imports` has the others.")
    return printable("\n".join(lines))


def describe_erasure(gone: Erased, dry_run: bool) -> str:
    counts = ((gone.urls, "URL"), (gone.pages, "stored response"), (gone.texts, "text"), (gone.anchors, "anchor"))
    lines = [f"{'Would erase' if dry_run else 'Erased'} {', '.join(plural(*count) for count in counts)}."]
    if gone.shared_texts:
        lines.append(f"Kept, since other URLs have them too: {plural(gone.shared_texts, 'text')}.")
    for heading, urls in (
        ("Among them are these copies on the same domain:", gone.copies),
        ("These copies stay, unless you forget them too:", gone.other_copies),
    ):
        if urls:
            lines += [heading, *(f"  {url}" for url in urls[:MOST_COPIES])]
        if len(urls) > MOST_COPIES:
            lines.append("  and more")
    for target, near in gone.unmatched.items():
        lines.append(f"No known URL matches {target}." + (f" The nearest: {', '.join(near)}" if near else ""))
    if dry_run:
        lines.append("Nothing was changed.")
    else:
        lines.append("It is blocked for good. An export with --since tells those who hold an earlier one to drop it.")
    return printable("\n".join(lines))


def describe_failures(groups: list[FailureGroup]) -> str:
    lines = []
    for reason in dict.fromkeys(group.reason for group in groups):
        lines.append(f"{explain(reason)[0].upper()}{explain(reason)[1:]}:")
        lines += [f"  {one.urls:>7,}  {one.host}  such as {one.example}" for one in groups if one.reason == reason]
    return "\n".join(lines)


def print_with_time(message: str) -> None:
    print(time.strftime("%H:%M:%S"), message, flush=True)


def conclude(crawl: Crawl, root: str) -> None:
    current = crawl.status()
    print(describe(current))
    if current.rounds and not current.texts:
        print(f"There is no text. Seed by seed:\n{textwrap.indent(crawl.why(), '  ')}")
    print(next_steps(current, root))


def next_step_hint(crawl: Crawl, root: str) -> str:
    if crawl.status().state == "running":
        return "The running crawl takes it from here."
    return f"Go on with `lakecrawl run {shlex.quote(root)}`."
