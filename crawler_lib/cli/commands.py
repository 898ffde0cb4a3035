"""The commands that drive a crawl and watch it, each as a function of its name."""

import json
import os
import re
import shlex
import tempfile
import textwrap
import time
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from crawler_lib.cli.arguments import settings_in
from crawler_lib.cli.display import describe, describe_failures, next_steps, plural, showing_progress
from crawler_lib.crawl import Crawl
from crawler_lib.errors import BlockedError, BusyError, InputError
from crawler_lib.reports.samples import sample_texts
from crawler_lib.rounds.region import serve_region
from crawler_lib.settings.sources import resolve
from crawler_lib.storage.control import Control
from crawler_lib.storage.local import LocalStore
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.class_archive import record_archive
from crawler_lib.tables.jars import spark_jars


def run(given: Namespace) -> None:
    options = {"seeds": given.seeds, "column": given.column, "rounds": given.rounds, "config": given.config}
    crawl, settings = Crawl(given.root), settings_in(given, *options, "urls")
    try:
        with showing_progress() as show:
            crawl.run(given.urls, on_progress=show, **options, **settings)
    except KeyboardInterrupt:
        _conclude(crawl, given.root)
        raise
    _conclude(crawl, given.root)


def scheduled_round(given: Namespace) -> None:
    if given.outcome is None:
        return run(given)
    if not re.fullmatch(r"[\w-]{1,100}", given.outcome, re.ASCII):
        raise InputError("Bad value for --outcome: give up to 100 letters, digits, - and _.")
    try:
        run(given)
        current = Crawl(given.root).status()
        # Whoever has the lease by now may not be there to crawl, so the scheduler is to come back.
        state, detail = "stopped" if current.state == "running" else current.state, current.detail
        is_stalled = state == "waiting" and current.urls["queued"] > 0
    except (BusyError, BlockedError) as error:
        state, detail = "busy" if isinstance(error, BusyError) else "blocked", str(error)
        is_stalled = False
        print(detail)
        if state == "busy" and (given.urls or given.seeds):
            seed(given)
    outcome = {"state": state, "detail": detail, "is_stalled": is_stalled}
    Control(open_store(given.root)).save_outcome(given.outcome, outcome)
    return None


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
    _conclude(Crawl(root), root)


def seed(given: Namespace) -> None:
    crawl = Crawl(given.root)
    report = crawl.seed(given.urls, seeds=given.seeds, column=given.column)
    skipped = f", and skipped {plural(report.bad, 'bad line')}" if report.bad else ""
    print(f"Added {plural(report.added, 'seed')}{skipped}. {_next_step_hint(crawl, given.root)}")


def status(given: Namespace) -> None:
    current = Crawl(given.root).status()
    print(json.dumps(asdict(current), indent=2) if given.json else describe(current))


def pause(given: Namespace) -> None:
    Crawl(given.root).pause()
    print(f"The crawl is paused: requests stop within 5 s. Lift it with `lakecrawl resume {shlex.quote(given.root)}`.")


def resume(given: Namespace) -> None:
    crawl = Crawl(given.root)
    crawl.resume()
    print(f"The pause is lifted. {_next_step_hint(crawl, given.root)}")


def unblock(given: Namespace) -> None:
    Crawl(given.root).unblock(given.decision)
    print(f"The next run will {given.decision} the round. Go on with `lakecrawl run {shlex.quote(given.root)}`.")


def report(given: Namespace) -> None:
    page, out = Crawl(given.root).report(), Path(given.out)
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


def serve(given: Namespace) -> None:
    from crawler_lib.api.server import serve

    settings = resolve({}, given.config, os.environ, settings_in(given))
    serve(given.base, settings, given.host, given.port, given.airflow, given.max_running)


def fetch_region(given: Namespace) -> None:
    store = open_store(given.root)
    serve_region(store, resolve(_stored_settings(given.root), None, {}, {}), given.region, given.idle, _print_with_time)


def inspect(given: Namespace) -> None:
    from crawler_lib.reports import inspection

    stored = _stored_settings(given.root) if given.root else {}
    if given.pick and not given.config:
        raise InputError("--pick needs --config FILE.toml, where it saves the rule. The file may be new.")
    is_new = given.pick and not os.path.exists(given.config)
    settings = resolve(stored, None if is_new else given.config, os.environ, settings_in(given))
    if given.pick:
        from crawler_lib.picker.server import serve_picker

        serve_picker(given.what, given.url, settings, Path(given.config))
    else:
        print(inspection.inspect(given.what, given.url, settings, given.dropped))


def why(given: Namespace) -> None:
    print(Crawl(given.root).why(given.url) or "No round has taken the seeds yet.")


def failed(given: Namespace) -> None:
    groups = Crawl(given.root).failed(reason=given.reason, host=given.host, limit=given.limit)
    if given.json:
        print(json.dumps(list(map(asdict, groups)), indent=2))
    elif groups:
        print(f"{describe_failures(groups)}\n\n`lakecrawl retry` takes the same arguments, and queues them again.")
    else:
        print("No URL matches." if given.reason or given.host else "There are no dead letters.")


def retry(given: Namespace) -> None:
    crawl = Crawl(given.root)
    count = crawl.retry(reason=given.reason, host=given.host)
    print(
        f"Queued {plural(count, 'URL')} again. {_next_step_hint(crawl, given.root)}" if count else "Nothing to retry."
    )


def refresh(given: Namespace) -> None:
    crawl = Crawl(given.root)
    if count := crawl.refresh(given.urls, host=given.host):
        print(f"Queued {plural(count, 'URL')} for another visit. {_next_step_hint(crawl, given.root)}")
    else:
        print("No visited URL matches. `lakecrawl seed` adds a new one.")


def reparse(given: Namespace) -> None:
    crawl = Crawl(given.root)
    with showing_progress() as show:
        crawl.reparse(config=given.config, on_progress=show, **settings_in(given))
    _conclude(crawl, given.root)


def migrate(given: Namespace) -> None:
    done = Crawl(given.root).migrate(on_progress=_print_with_time)
    was = "already had" if done.from_format == done.to_format else f"had format {done.from_format}, and now has"
    print(f"The crawl {was} format {done.to_format}.")


def jars(given: Namespace) -> None:
    print(",".join(map(str, spark_jars(given.s3))))
    if given.archive:
        record_archive()


def _stored_settings(root: str) -> dict[str, Any]:
    control = Control(open_store(root))
    control.require()
    return control.settings()


def _print_with_time(message: str) -> None:
    print(time.strftime("%H:%M:%S"), message, flush=True)


def _conclude(crawl: Crawl, root: str) -> None:
    current = crawl.status()
    print(describe(current))
    if current.rounds and not current.texts:
        print(f"There is no text. Seed by seed:\n{textwrap.indent(crawl.why(), '  ')}")
    print(next_steps(current, root))


def _next_step_hint(crawl: Crawl, root: str) -> str:
    if crawl.status().state == "running":
        return "The running crawl takes it from here."
    return f"Go on with `lakecrawl run {shlex.quote(root)}`."
