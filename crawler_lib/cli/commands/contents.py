"""The commands that read, export and erase what a crawl has stored."""

import sys
from argparse import Namespace
from typing import Any

from crawler_lib.cli import flags
from crawler_lib.cli.command import command, flag
from crawler_lib.cli.display import describe_erasure, showing_steps
from crawler_lib.cli.flags import ROOT
from crawler_lib.corpus.export.target import check_target
from crawler_lib.corpus.export.tokens import read_tokenizer
from crawler_lib.corpus.scores.memory import remembered
from crawler_lib.corpus.scores.scorers import FORGET, read_choices
from crawler_lib.crawl import Crawl
from crawler_lib.errors import InputError
from crawler_lib.plurals import plural
from crawler_lib.reports.wording import MEANINGS, explain, size
from crawler_lib.settings.export import ExportOptions, Keep, export_options
from crawler_lib.storage.roots import open_store


@command(
    "query the tables and views, with no Spark",
    ROOT,
    flag("query", metavar="QUERY", help='such as "select url, title from corpus limit 5"'),
    flag("--format", choices=["table", "csv", "jsonl"], default="table", help="default: table"),
    flag("--since", type=int, metavar="ROUND", help="the changed_ views start after this round"),
    flag("--until", type=int, metavar="ROUND", help="and end with this one"),
    more='Try "describe corpus".',
)
def sql(given: Namespace) -> None:
    from crawler_lib.cli.rows import write_rows

    with Crawl(given.root)._querying(given.query, given.since, given.until) as result:
        write_rows(result, given.format, sys.stdout)


@command(
    "write a stored page's exact bytes to standard output",
    ROOT,
    flag("url", metavar="URL"),
    flag("--round", type=int, metavar="N", help="as it was at the end of this round (default: the last)"),
)
def page(given: Namespace) -> None:
    body = Crawl(given.root).page(given.url, round=given.round)
    if sys.stdout.isatty():
        raise InputError(
            "A page's raw bytes could control your terminal. Send them to a file or a pipe: add > page.html"
        )
    sys.stdout.buffer.write(body)


@command(
    "write the corpus to files",
    ROOT,
    flag("out", metavar="OUT", help="a new or empty folder, or s3://BUCKET/PREFIX"),
    flag("--format", choices=["jsonl", "parquet", "warc"], help="default: jsonl; warc has the raw pages"),
    flag("--overwrite", action="store_true", help="replace an earlier export in OUT"),
    *flags.PATTERNS,
    flag(
        "--where",
        metavar="SQL",
        help="only rows that meet this, as in \"quality > 0.5 and metadata['source'] = 'news'\"",
    ),
    flag("--tokenizer", metavar="NAME_OR_FILE", help="count tokens, as by openai-community/gpt2 or a tokenizer.json"),
    flag("--language", metavar="en,de", help="only these languages"),
    flag("--min-language-score", type=float, metavar="0..1", help="only texts whose language is this sure"),
    flag("--quality", metavar="gopher,fineweb,-RULE", help="only texts that pass these rules, less those after a -"),
    flag(
        "--drop-repeated",
        action="store_true",
        default=None,
        help="leave out paragraphs that most of a host's pages have",
    ),
    flag(
        "--without",
        action="append",
        metavar="CORPUS",
        help="leave out what this has: a crawl, an export, or Parquet or JSON Lines with a text column; repeatable",
    ),
    flag(
        "--decontaminate",
        action="append",
        metavar="FILE",
        help="leave out pages that hold an item of this benchmark, in JSON Lines, CSV or Parquet; repeatable",
    ),
    flag("--dedupe-passages", action="store_true", default=None, help="keep one copy of each long paragraph"),
    flag("--max-tokens", type=int, metavar="N", help="take the best texts up to this budget"),
    flag("--best-by", metavar="SQL", help="for --max-tokens: the highest go first, such as a score's name"),
    flag("--chunk-tokens", type=int, metavar="N", help="write a row for each chunk of at most this size"),
    flag("--prefer", metavar="HOST_OR_PATTERN,...", help="of duplicates, keep the copy that matches first"),
    flag("--min-words", type=int, metavar="N"),
    flag("--max-words", type=int, metavar="N"),
    flag("--mask", metavar="email,phone,ip", help="replace these in the text, its facts and its fields"),
    flag("--keep", metavar=",".join(Keep), help="do not leave these out"),
    flag("--since", type=int, metavar="ROUND", help="only what was added or changed after this round"),
    flag("--shard-mb", type=float, metavar="N", help="text in one file, before compression (default: 500)"),
    more="It leaves out duplicates, opt-outs, restricted pages and junk.",
)
def export(given: Namespace) -> None:
    options = _export_options_in(given)
    with showing_steps() as show:
        done = Crawl(given.root).export(given.out, overwrite=given.overwrite, on_progress=show, **options)
    print(f"{done.pages:>12,}  pages with text")
    for step, count in done.removed.items():
        print(f"{-count:>12,}  {explain(step) if step in MEANINGS else step}")
    what = plural(done.rows, "page" if given.format == "warc" else "chunk" if given.chunk_tokens else "text")
    what += "" if done.tokens is None else f" with {plural(done.tokens, 'token')}"
    print(f"Wrote {what} in {plural(len(done.files), 'file')} to {given.out}.")
    if done.masked:
        print(f"Masked: {', '.join(f'{count:,} {kind}' for kind, count in done.masked.items())}.")
    if done.withdrawn:
        print(f"withdrawn.txt lists {plural(done.withdrawn, 'URL')} to drop from earlier exports.")
    if done.matches:
        counts = ", ".join(f"{plural(pages, 'page')} for {place}" for place, pages in done.matches.items())
        print(f"The table `matches` says what matched: {counts}.")
    if not (given.max_tokens or given.dedupe_passages):
        print(f"To export only what changes from here on, give --since {done.round}.")


@command(
    "block domains, URLs or patterns for good, and erase them",
    ROOT,
    flag("urls", metavar="WHAT", nargs="*", help="example.org with its subdomains, one URL, or example.org/private/*"),
    flag("--from", dest="from_file", metavar="FILE", help="a file with one of those on each line"),
    flag("--dry-run", action="store_true", help="only count what would be erased"),
    more="This cannot be undone.",
)
def forget(given: Namespace) -> None:
    gone = Crawl(given.root).forget(given.urls, from_file=given.from_file, dry_run=given.dry_run)
    print(describe_erasure(gone, given.dry_run))


@command("store old versions of pages as patches", ROOT, more="`page` gives any of them back.")
def compact(given: Namespace) -> None:
    done = Crawl(given.root).compact()
    patched = f"Stored {plural(done.versions, 'old version')} as patches, which saves {size(done.saved_bytes)}."
    print(patched if done.versions else "No page has an old version to compact.")


def check_export(given: Namespace, new_scores: list[str]) -> None:
    """Refuse the arguments of an export before its crawl exists, or has been given `new_scores`."""
    from crawler_lib.corpus.export.job import check_sql
    from crawler_lib.tables.lake import Lake

    options = export_options(_export_options_in(given))
    store = open_store(given.root)
    check_target(open_store(given.out), store, given.overwrite)
    if options.tokenizer:
        read_tokenizer(options.tokenizer)
    choices = remembered(store) | read_choices(new_scores)
    check_sql(Lake.open(store), options, [name for name, one in choices.items() if one.source != FORGET])


def _export_options_in(given: Namespace) -> dict[str, Any]:
    return {name: getattr(given, name) for name in ExportOptions.model_fields if getattr(given, name) is not None}


COMMANDS = (
    sql,
    page,
    export,
    forget,
    compact,
)
