"""Reads a crawl's tables without Spark, and runs the command line."""

import contextlib
import io
import os
import subprocess
import sys
import time
from pathlib import Path

from crawler_lib.cli.main import main
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.queries import rows

BIN = Path(sys.executable).parent
PROJECT = Path(__file__).parents[2]


def table(root, name, columns="*", where="true"):
    return rows(open_store(root), f"select {columns} from ${name} where {where}")


def verdicts(root):
    pages = table(root, "frontier", "url, status, reason", "kind = 'page'")
    return {row["url"]: (row["status"], row["reason"]) for row in pages}


def cli(*arguments):
    """The exit status, and all that was printed."""
    out = io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(out):
        status = main(list(map(str, arguments)))
    return status, out.getvalue()


def start(*arguments, **options):
    """In a process group of its own, as a shell would."""
    command = [BIN / "lakecrawl", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True, **options
    )


def submit_environment():
    """spark-submit needs our Python first on the PATH."""
    return os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
