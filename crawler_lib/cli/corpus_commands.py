"""The commands that work on what a crawl has stored. `commands` has those that drive it and watch it."""

import sys
from argparse import Namespace

from crawler_lib.cli.arguments import settings_in
from crawler_lib.cli.display import describe_import, next_steps, plural, showing_progress
from crawler_lib.crawl import Crawl
from crawler_lib.errors import CrawlError, InputError
from crawler_lib.reports.wording import MEANINGS, explain, size
from crawler_lib.settings.export import ExportOptions


def sql(given: Namespace) -> None:
    from crawler_lib.cli.rows import write_rows

    with Crawl(given.root)._querying(given.query, given.since, given.until) as result:
        write_rows(result, given.format, sys.stdout)


def page(given: Namespace) -> None:
    body = Crawl(given.root).page(given.url, round=given.round)
    if sys.stdout.isatty():
        raise InputError(
            "A page's raw bytes could control your terminal. Send them to a file or a pipe: add > page.html"
        )
    sys.stdout.buffer.write(body)


def import_warc(given: Namespace) -> None:
    crawl = Crawl(given.root)
    with showing_progress() as show:
        done = crawl.import_warc(given.warcs, config=given.config, on_progress=show, **settings_in(given, "warcs"))
    print(describe_import(done))
    if done.missing:
        raise CrawlError(
            f"{plural(len(done.missing), 'file')} could not be had. The same command tries only those again."
        )
    if done.damaged and len(done.damaged) == done.files and not (done.pages or done.skipped):
        raise CrawlError("No record could be read. Check the files, and run the same command again.")
    print(next_steps(crawl.status(), given.root))


def compact(given: Namespace) -> None:
    done = Crawl(given.root).compact()
    patched = f"Stored {plural(done.versions, 'old version')} as patches, which saves {size(done.saved_bytes)}."
    print(patched if done.versions else "No page has an old version to compact.")


def rank(given: Namespace) -> None:
    done = Crawl(given.root).rank()
    by_hosts = ", by way of their hosts" * (done.over == "hosts")
    print(f"Ranked {plural(done.pages, 'URL')} with {plural(done.links, 'link')} between them{by_hosts}.")


def curate(given: Namespace) -> None:
    done = Crawl(given.root).curate(score=given.score)
    print(f"Labelled {plural(done.new_texts, 'new text')}, and found {plural(done.new_pairs, 'near-duplicate pair')}.")
    for name, count in done.new_scores.items():
        print(f"Gave {plural(count, 'text')} the score {name}.")


def export(given: Namespace) -> None:
    options = {name: value for name in ExportOptions.model_fields if (value := getattr(given, name)) is not None}
    done = Crawl(given.root).export(given.out, overwrite=given.overwrite, **options)
    print(f"{done.pages:>12,}  pages with text")
    for step, count in done.removed.items():
        print(f"{-count:>12,}  {explain(step) if step in MEANINGS else step}")
    what = plural(done.rows, "page" if given.format == "warc" else "text")
    what += "" if done.tokens is None else f" with {plural(done.tokens, 'token')}"
    print(f"Wrote {what} in {plural(len(done.files), 'file')} to {given.out}.")
    if done.withdrawn:
        print(f"withdrawn.txt lists {plural(done.withdrawn, 'URL')} to drop from earlier exports.")
    print(f"To export only what changes from here on, give --since {done.round}.")


def forget(given: Namespace) -> None:
    gone = Crawl(given.root).forget(given.what, dry_run=given.dry_run)
    counts = ((gone.urls, "URL"), (gone.pages, "stored response"), (gone.texts, "text"), (gone.anchors, "anchor"))
    print(f"{'Would erase' if given.dry_run else 'Erased'} {', '.join(plural(*count) for count in counts)}.")
    if gone.shared_texts:
        print(f"Kept, since other URLs have them too: {plural(gone.shared_texts, 'text')}.")
    print("Nothing was changed." if given.dry_run else "It is blocked for good. Earlier exports still hold it.")
