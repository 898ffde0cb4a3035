"""The flags that several commands share, and the settings that they give."""

import argparse
from typing import Any, get_args

from crawler_lib.cli.command import flag
from crawler_lib.errors import InputError
from crawler_lib.settings.model import Scope
from crawler_lib.settings.sources import from_assignments, overlay

_SETTING_FLAGS = (
    "scope",
    "include",
    "exclude",
    "media",
    "max_depth",
    "max_pages",
    "focus",
    "contact",
    "network",
    "timeout_s",
)

ROOT = flag("root", metavar="ROOT", help="the crawl's folder, or s3://BUCKET/PREFIX")
JSON = flag("--json", action="store_true", help="print JSON")
SEEDS = (
    flag("urls", metavar="URL", nargs="*", help="a seed: a URL or a host name"),
    flag(
        "--seeds",
        action="append",
        default=[],
        metavar="FILE",
        help="text, CSV, TSV, gzip or Parquet, also on S3, or an earlier crawl; - is standard input; repeatable",
    ),
    flag("--column", metavar="NAME_OR_NUMBER", help="the column of seeds, if a table leaves it open"),
)
SCORE = flag("--score", action="append", default=[], metavar="NAME=SOURCE", help="as for `curate`, which then gives it")
SELECTION = (
    flag("--reason", help="every URL that ended for this reason, dead letter or not"),
    flag("--host", help="only this host"),
)
ANY_SETTING = (
    flag("--config", metavar="FILE.toml", help="a settings file, like conf/crawl.example.toml"),
    flag("--set", action="append", default=[], metavar="KEY=VALUE", help="any setting; repeatable"),
)
PATTERNS = (
    flag(
        "--include",
        action="append",
        metavar="PATTERN",
        help="only URLs like example.org/docs/*, where * is any text; repeatable",
    ),
    flag(
        "--exclude",
        action="append",
        metavar="PATTERN",
        help="no URLs like */print/*, even if they are included; repeatable",
    ),
)
CONTENT = (*PATTERNS, flag("--media", metavar="html,pdf,text", help="the kinds of file to take (default: html)"))
REQUESTS = (
    flag("--contact", metavar="URL_OR_EMAIL", help="goes in the User-Agent; needed on the public network"),
    flag("--network", action="append", metavar="public|CIDR", help="addresses to reach (default: public); repeatable"),
    flag("--timeout", dest="timeout_s", type=float, metavar="SECONDS", help="for a whole request (default: 30)"),
    *ANY_SETTING,
)
CRAWL_SETTINGS = (
    flag("--scope", choices=get_args(Scope), help="the seeds' folders, hosts or domains (default), or anywhere"),
    *CONTENT,
    flag("--max-depth", type=int, metavar="N", help="links to follow from a seed (default: 10)"),
    flag("--max-pages", type=int, metavar="N", help="finish when the crawl has stored this many pages"),
    flag("--focus", metavar="CONDITION", help="learn to fetch first the pages that meet it, as for `export --where`"),
    *REQUESTS,
)


def settings_in(arguments: argparse.Namespace, *other_keywords: str) -> dict[str, Any]:
    """The settings among the arguments. `other_keywords` are those of the method that is to take them."""
    flags = {name: value for name in _SETTING_FLAGS if (value := getattr(arguments, name, None)) is not None}
    settings = overlay(from_assignments(arguments.set), flags)
    if clash := settings.keys() & {*other_keywords, "config", "on_progress"}:
        raise InputError(f"{min(clash)} is not a setting. See the command's --help for its flag.")
    return settings
