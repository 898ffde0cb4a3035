"""The commands, their flags and their help."""

import argparse
from functools import partial
from typing import Any, get_args

from crawler_lib.errors import InputError
from crawler_lib.records.vocabulary import Decision
from crawler_lib.settings.export import Keep
from crawler_lib.settings.model import Scope
from crawler_lib.settings.sources import from_assignments, overlay
from crawler_lib.version import VERSION

_FLAGS = ("scope", "include", "exclude", "media", "max_depth", "max_pages", "contact", "network", "timeout_s")
_RUN_EXAMPLES = """examples:
  lakecrawl run crawls/docs https://docs.example.org/ --contact you@example.org --max-pages 200
  lakecrawl run crawls/wide --seeds sites.csv --scope web --contact you@example.org
  lakecrawl run crawls/docs        # goes on, with the stored settings

Settings are stored with the crawl. Flags beat LAKECRAWL_* variables, which beat --config."""


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lakecrawl",
        description="Turns seed URLs into clean, deduplicated text, in polite Spark rounds over Delta tables.",
        epilog="New here? Try `lakecrawl demo`.",
    )
    parser.add_argument("--version", action="version", version=f"lakecrawl {VERSION}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")

    def command(name: str, summary: str, more: str = "", root: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}. {more}")
        add_verbose(sub)
        if root:
            sub.add_argument("root", metavar="ROOT", help="the crawl's folder, or s3://BUCKET/PREFIX")
        return sub

    demo = command("demo", "crawl a small bundled web, and show its text", "It needs no network.", root=False)
    demo.add_argument("root", metavar="ROOT", nargs="?", help="a new folder for the crawl (default: a temporary one)")

    run = command("run", "start a crawl, or go on with it", "Ctrl-C saves what was fetched.")
    run.formatter_class, run.epilog = argparse.RawDescriptionHelpFormatter, _RUN_EXAMPLES
    add_crawl_options(run)
    run.add_argument("--rounds", type=int, metavar="N", help="stop after this many rounds")

    _add_seed_options(command("seed", "add URLs to a crawl, even while it runs"))
    importing = command("import", "take the pages of WARC files into a crawl", "It makes no request to any site.")
    importing.add_argument(
        "warcs", metavar="WARC", nargs="+", help="a file, a folder, s3://…, https://… or warc.paths.gz"
    )
    _add_content_flags(importing)
    _add_setting_options(importing)
    _add_json(command("status", "show a crawl's state and counts"))
    command("pause", "stop requests within 5 s", "The driver saves what it has fetched, and ends.")
    command("resume", "lift a pause", "`run` then goes on with the crawl.")

    unblock = command("unblock", "decide on a round that failed a check", "The next `run` carries it out.")
    unblock.add_argument(
        "decision",
        choices=list(map(str, Decision)),
        help="parse and check its pages again; publish it without the rows that would break a table; or drop its "
        "results and leave its URLs queued",
    )
    report = command("report", "write the crawl's figures as one HTML page")
    report.add_argument("--out", default="crawl-report.html", metavar="FILE", help="default: crawl-report.html")

    command("rank", "compute the PageRank of the known URLs", "The next round's plan goes by it.")
    curate = command("curate", "label and score new texts, and find their duplicates", "`export` does this by itself.")
    curate.add_argument(
        "--score",
        action="append",
        default=[],
        metavar="NAME=SOURCE",
        help="a fastText model as FILE#LABEL, s3://…#LABEL or hf://OWNER/REPO#LABEL, or MODULE:FUNCTION; the crawl "
        "remembers it until NAME=none; repeatable",
    )
    sql = command("sql", "query the tables and views, with no Spark", 'Try "describe corpus".')
    sql.add_argument("query", metavar="QUERY", help='such as "select url, title from corpus limit 5"')
    sql.add_argument("--format", choices=["table", "csv", "jsonl"], default="table", help="default: table")
    sql.add_argument("--since", type=int, metavar="ROUND", help="the changed_ views start after this round")
    sql.add_argument("--until", type=int, metavar="ROUND", help="and end with this one")
    page = command("page", "write a stored page's exact bytes to standard output")
    page.add_argument("url", metavar="URL")
    page.add_argument("--round", type=int, metavar="N", help="as it was at the end of this round (default: the last)")
    command("compact", "store old versions of pages as patches", "`page` gives any of them back.")
    _add_export_options(
        command("export", "write the corpus to files", "It leaves out duplicates, opt-outs, restricted pages and junk.")
    )
    forget = command("forget", "block a domain or a URL for good, and erase it", "This cannot be undone.")
    forget.add_argument("what", metavar="DOMAIN_OR_URL", help="example.org with its subdomains, or one URL")
    forget.add_argument("--dry-run", action="store_true", help="only count what would be erased")

    why = command("why", "tell what became of a URL", "It also answers for a URL that was never queued.")
    why.add_argument("url", metavar="URL", nargs="?", help="default: a line for each of the first seeds")

    failed = command("failed", "list dead letters by reason and host")
    _add_selection(failed)
    failed.add_argument("--limit", type=int, default=50, metavar="N", help="the largest N groups (default: 50)")
    _add_json(failed)
    _add_selection(command("retry", "queue dead letters again", "The next round fetches them."))
    refresh = command("refresh", "have pages visited again now", "For a schedule, set recrawl_days.")
    refresh.add_argument("urls", metavar="URL", nargs="*", help="default: all")
    refresh.add_argument("--host", help="only this host")
    inspect = command("inspect", "show what the rules and the extractor make of a page", root=False)
    inspect.add_argument("what", metavar="URL_OR_FILE", help="a page, a PDF, a sitemap or a feed")
    inspect.add_argument("--url", help="where the file came from, for its rule and its links")
    inspect.add_argument("--root", metavar="ROOT", help="start from the settings of this crawl")
    inspect.add_argument("--dropped", action="store_true", help="show all visible text, and mark what was dropped")
    inspect.add_argument(
        "--pick", action="store_true", help="make a rule by clicking, and save it in the --config file"
    )
    _add_patterns(inspect)
    _add_request_flags(inspect)
    _add_setting_options(command("reparse", "extract again from the stored pages", "It makes no request."))
    serve = command("serve", "start the operator API", "New crawls take the settings given here.", root=False)
    serve.add_argument("base", metavar="BASE", help="the folder, or s3://BUCKET/PREFIX, that holds the crawls")
    serve.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")
    serve.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help="off loopback, set LAKECRAWL_API_TOKEN")
    serve.add_argument("--airflow", metavar="URL", help="start crawls as DAG runs there, not as local processes")
    serve.add_argument("--max-running", type=int, default=4, metavar="N", help="local crawls at once (default: 4)")
    _add_setting_flags(serve)
    command("migrate", "bring a crawl of an older format up to date", "It can be stopped and run again.")
    jars = command("jars", "fetch Delta's jars, and list them for spark-submit --jars", root=False)
    jars.add_argument("--s3", action="store_true", help="also those for a ROOT on S3, about 650 MB")
    jars.add_argument("--archive", action="store_true", help="also archive their classes, so that Spark starts sooner")
    return parser


def add_verbose(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--verbose", action="store_true", help="log each decision, such as a parked host or a trap")


def add_crawl_options(parser: argparse.ArgumentParser) -> None:
    _add_seed_options(parser)
    _add_setting_flags(parser)


def _add_setting_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--scope", choices=get_args(Scope), help="the seeds' folders, hosts or domains (default), or anywhere")
    _add_content_flags(parser)
    add("--max-depth", type=int, metavar="N", help="links to follow from a seed (default: 10)")
    add("--max-pages", type=int, metavar="N", help="finish when the crawl has stored this many pages")
    _add_request_flags(parser)


def _add_content_flags(parser: argparse.ArgumentParser) -> None:
    _add_patterns(parser)
    parser.add_argument("--media", metavar="html,pdf,text", help="the kinds of file to take (default: html)")


def _add_patterns(parser: argparse.ArgumentParser) -> None:
    add = partial(parser.add_argument, action="append", metavar="PATTERN")
    add("--include", help="only URLs like example.org/docs/*, where * is any text; repeatable")
    add("--exclude", help="no URLs like */print/*, even if they are included; repeatable")


def _add_request_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--contact", metavar="URL_OR_EMAIL", help="goes in the User-Agent; needed on the public network")
    add("--network", action="append", metavar="public|CIDR", help="addresses to reach (default: public); repeatable")
    add("--timeout", dest="timeout_s", type=float, metavar="SECONDS", help="for a whole request (default: 30)")
    _add_setting_options(parser)


def settings_in(arguments: argparse.Namespace, *other_keywords: str) -> dict[str, Any]:
    """The settings among the arguments. `other_keywords` are those of the method that is to take them."""
    flags = {name: value for name in _FLAGS if (value := getattr(arguments, name, None)) is not None}
    settings = overlay(from_assignments(arguments.set), flags)
    if clash := settings.keys() & {*other_keywords, "config", "on_progress"}:
        raise InputError(f"{min(clash)} is not a setting. See the command's --help for its flag.")
    return settings


def _add_seed_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", metavar="URL", nargs="*", help="a seed: a URL or a host name")
    parser.add_argument(
        "--seeds",
        action="append",
        default=[],
        metavar="FILE",
        help="text, CSV, TSV, gzip or Parquet, or the ROOT of an earlier crawl; - is standard input; repeatable",
    )
    parser.add_argument("--column", metavar="NAME_OR_NUMBER", help="the column of seeds, if a table leaves it open")


def _add_setting_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE.toml", help="a settings file, like conf/crawl.example.toml")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="any setting; repeatable")


def _add_export_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("out", metavar="OUT", help="a new or empty folder, or s3://BUCKET/PREFIX")
    add("--format", choices=["jsonl", "parquet", "warc"], help="default: jsonl; warc has the raw pages")
    add("--overwrite", action="store_true", help="replace an earlier export in OUT")
    _add_patterns(parser)
    add(
        "--where",
        metavar="SQL",
        help="only rows that meet this, as in \"quality > 0.5 and metadata['source'] = 'news'\"",
    )
    add("--tokenizer", metavar="NAME_OR_FILE", help="count tokens, as by openai-community/gpt2 or a tokenizer.json")
    add("--language", metavar="en,de", help="only these languages")
    add("--min-language-score", type=float, metavar="0..1", help="only texts whose language is this sure")
    add("--quality", metavar="gopher,fineweb,-RULE", help="only texts that pass these rules, less those after a -")
    add(
        "--drop-repeated",
        action="store_true",
        default=None,
        help="leave out paragraphs that most of a host's pages have",
    )
    add("--prefer", metavar="HOST_OR_PATTERN,...", help="of duplicates, keep the copy that matches first")
    add("--min-words", type=int, metavar="N")
    add("--max-words", type=int, metavar="N")
    add("--mask", metavar="email,phone,ip", help="replace these in the text, the title and the fields")
    add("--keep", metavar=",".join(Keep), help="do not leave these out")
    add("--since", type=int, metavar="ROUND", help="only what was added or changed after this round")
    add("--shard-mb", type=float, metavar="N", help="text in one file, before compression (default: 500)")


def _add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reason", help="every URL that ended for this reason, dead letter or not")
    parser.add_argument("--host", help="only this host")


def _add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
