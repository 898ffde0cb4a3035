"""The entry points: `lakecrawl`, and the jobs that spark-submit runs."""

import argparse
import logging
import os
import sys
import time
from collections.abc import Callable, Sequence

from crawler_lib.errors import BlockedError, BusyError, CrawlError, InputError
from crawler_lib.logs import log, logging_at
from crawler_lib.version import VERSION

_EXIT_STATUS = {InputError: 2, BusyError: 3, BlockedError: 4}
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    return _execute(build_parser, argv)


def submitted(argv: Sequence[str] | None = None) -> int:
    """Any command, or `crawl_round` and its arguments."""
    words = list(sys.argv[1:] if argv is None else argv)
    return crawl_round(words[1:]) if words[:1] == ["crawl_round"] else main(words)


def crawl_round(argv: Sequence[str] | None = None) -> int:
    from crawler_lib.cli.commands.submitted import scheduled_round

    return _execute(scheduled_round.own_parser, argv)


def fetch_region(argv: Sequence[str] | None = None) -> int:
    from crawler_lib.cli.commands.submitted import fetch_region

    return _execute(fetch_region.own_parser, argv)


def build_parser() -> argparse.ArgumentParser:
    from crawler_lib.cli.commands import contents, driving, operating, side_jobs, watching

    parser = argparse.ArgumentParser(
        prog="lakecrawl",
        description="Turns seed URLs into clean, deduplicated text, in polite Spark rounds over Delta tables.",
        epilog="New here? Try `lakecrawl demo`.",
    )
    parser.add_argument("--version", action="version", version=f"lakecrawl {VERSION}")
    parsers = parser.add_subparsers(metavar="COMMAND", title="commands")
    for group in (driving, watching, side_jobs, contents, operating):
        for one in group.COMMANDS:
            one.configure(parsers.add_parser(one.name, help=one.summary))
    return parser


def _parse(parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> argparse.Namespace:
    """Parse the arguments. URLs may stand before, between or after the flags."""
    given, rest = parser.parse_known_args(argv)
    if rest and (not hasattr(given, "urls") or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        given.urls += rest
    return given


def _execute(make_parser: Callable[[], argparse.ArgumentParser], argv: Sequence[str] | None) -> int:
    printer = _LogPrinter()
    log.addHandler(printer)
    for noisy in ("py4j", ""):  # py4j logs a traceback, also to the root logger, for each call to a JVM that is gone
        logging.getLogger(noisy).addHandler(logging.NullHandler())
    try:
        from crawler_lib.rounds.access import exiting_when_lease_is_lost  # here, since Ctrl-C may come while it loads

        parser = make_parser()
        given = _parse(parser, argv)
        if "function" not in given:
            parser.print_help()
            return 2
        with logging_at("info" if given.verbose else "warning"), exiting_when_lease_is_lost():
            given.function(given)
        if "SPARK_YARN_STAGING_DIR" in os.environ:  # YARN's cluster mode fails a job that has made no SparkContext
            from crawler_lib.tables.session import get_session

            get_session()
    except CrawlError as error:
        print(f"lakecrawl: {error}", file=sys.stderr)
        return _EXIT_STATUS.get(type(error), 1)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    finally:
        log.removeHandler(printer)
    return 0


class _LogPrinter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        moment = time.strftime("%H:%M:%S ", time.localtime(record.created)) if record.levelno < logging.WARNING else ""
        print(moment + record.getMessage(), file=sys.stderr)  # looked up now, since the live display replaces it
