"""The commands that set a crawl or a machine up."""

import os
from argparse import Namespace

from crawler_lib.cli import flags
from crawler_lib.cli.command import command, flag
from crawler_lib.cli.display import (
    print_with_time,
)
from crawler_lib.cli.flags import ROOT, settings_in
from crawler_lib.crawl import Crawl
from crawler_lib.settings.sources import resolve
from crawler_lib.tables.class_archive import record_archive
from crawler_lib.tables.jars import spark_jars


@command(
    "start the operator API",
    flag("base", metavar="BASE", help="the folder, or s3://BUCKET/PREFIX, that holds the crawls"),
    flag("--port", type=int, default=8000, metavar="N", help="default: 8000"),
    flag("--host", default="127.0.0.1", metavar="ADDRESS", help="off loopback, set LAKECRAWL_API_TOKEN"),
    flag("--airflow", metavar="URL", help="start crawls as DAG runs there, not as local processes"),
    flag("--max-running", type=int, default=4, metavar="N", help="local crawls at once (default: 4)"),
    *flags.CRAWL_SETTINGS,
    more="New crawls take the settings given here.",
)
def serve(given: Namespace) -> None:
    from crawler_lib.api.server import serve

    settings = resolve({}, given.config, os.environ, settings_in(given))
    serve(given.base, settings, given.host, given.port, given.airflow, given.max_running)


@command("bring a crawl of an older format up to date", ROOT, more="It can be stopped and run again.")
def migrate(given: Namespace) -> None:
    done = Crawl(given.root).migrate(on_progress=print_with_time)
    was = "already had" if done.from_format == done.to_format else f"had format {done.from_format}, and now has"
    print(f"The crawl {was} format {done.to_format}.")


@command(
    "fetch Delta's jars, and list them for spark-submit --jars",
    flag("--s3", action="store_true", help="also those for a ROOT on S3, about 650 MB"),
    flag("--archive", action="store_true", help="also archive their classes, so that Spark starts sooner"),
)
def jars(given: Namespace) -> None:
    print(",".join(map(str, spark_jars(given.s3))))
    if given.archive:
        record_archive()


COMMANDS = (
    serve,
    migrate,
    jars,
)
