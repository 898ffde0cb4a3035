"""The entry points: `lakecrawl`, and the jobs that spark-submit runs."""

import argparse
import logging
import os
import sys
import time
from collections.abc import Sequence

from crawler_lib.cli.arguments import add_crawl_options, add_verbose, build_parser
from crawler_lib.errors import BlockedError, BusyError, CrawlError, InputError
from crawler_lib.logs import log, logging_at

_EXIT_STATUS = {InputError: 2, BusyError: 3, BlockedError: 4}
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    given = _parse(parser, argv)
    if given.command is None:
        parser.print_help()
        return 2
    return _execute(given)


def crawl_round(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="crawl_round.py", description="Runs one round of a crawl.")
    parser.add_argument("root", metavar="ROOT", help="the crawl's folder, or s3://BUCKET/PREFIX")
    add_crawl_options(parser)
    add_verbose(parser)
    parser.add_argument(
        "--outcome",
        metavar="NAME",
        help="for a scheduler: tell how the round ended in ROOT/_control/outcomes/NAME.json, and exit with 0 also "
        "when the crawl is busy or blocked",
    )
    parser.add_argument("--rounds", type=int, default=1, metavar="N", help="up to this many, and not just one")
    parser.set_defaults(command="scheduled_round")
    return _execute(_parse(parser, argv))


def fetch_region(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="fetch_region.py", description="Fetches one region's slots of each round.")
    parser.add_argument("root", metavar="ROOT", help="the crawl's folder, or s3://BUCKET/PREFIX")
    parser.add_argument("region", metavar="REGION", help="its name in the crawl's settings")
    parser.add_argument(
        "--idle", type=float, default=3600, metavar="SECONDS", help="end after this long without work (default: 3600)"
    )
    add_verbose(parser)
    parser.set_defaults(command="fetch_region")
    return _execute(_parse(parser, argv))


def _parse(parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> argparse.Namespace:
    """Parse the arguments. URLs may stand before, between or after the flags."""
    given, rest = parser.parse_known_args(argv)
    if rest and (not hasattr(given, "urls") or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        given.urls += rest
    return given


def _execute(given: argparse.Namespace) -> int:
    from crawler_lib.cli import commands, corpus_commands

    log.addHandler(printer := _LogPrinter())
    for noisy in ("py4j", ""):  # py4j logs a traceback, also to the root logger, for each call to a JVM that is gone
        logging.getLogger(noisy).addHandler(logging.NullHandler())
    try:
        with logging_at("info" if given.verbose else "warning"):
            (vars(commands) | vars(corpus_commands) | {"import": corpus_commands.import_warc})[given.command](given)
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
        moment = time.strftime("%H:%M:%S ", time.localtime(record.created)) * (record.levelno < logging.WARNING)
        print(moment + record.getMessage(), file=sys.stderr)  # looked up now, since the live display replaces it
        if record.levelno >= logging.CRITICAL:
            os._exit(1)  # and the JVM with us: a commit that is being retried must not land after a takeover
