"""Two ways to kill a command: at one of its writes, which is quick, and by SIGKILL to a process of its own."""

import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from itertools import count
from unittest.mock import patch

from crawler_lib.cli.main import main
from crawler_lib.storage.local import LocalStore
from tests.soak.thresholds import forced_low
from tests.support.crawls import PROJECT, cli
from tests.support.processes import end


class Killed(BaseException):
    pass


def killed_at_write(arguments, number):
    """Run a command until the driver's `number`-th write of a file or commit. No later one happens either.

    Returns whether it came so far. Writes during a fetch do not count, since its tasks would live on.
    """
    writes, is_dead = count(1), threading.Event()
    publish, syncing = LocalStore.publish, LocalStore.syncing

    def go_on():
        if is_dead.is_set() or next(writes) >= number:
            is_dead.set()
            raise Killed

    def publishing(store, draft, key, **options):
        if "permit" not in key and options.get("durable", True):
            go_on()
        publish(store, draft, key, **options)

    @contextmanager
    def committing(store, table):
        go_on()
        with syncing(store, table):
            yield

    with ExitStack() as stack:
        stack.enter_context(patch.object(LocalStore, "publish", publishing))
        stack.enter_context(patch.object(LocalStore, "syncing", committing))
        stack.enter_context(suppress(Killed))
        status, output = cli(*arguments)
        assert status == 0, output
    return is_dead.is_set()


def killed_by_signal(arguments, after_s, is_low):
    """Run a command in a process, and kill it with its JVM and workers. Returns whether it was still running."""
    command = [sys.executable, "-m", __name__, str(is_low), *map(str, arguments)]
    process = subprocess.Popen(command, cwd=PROJECT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    try:
        output, _ = process.communicate(timeout=after_s)
    except subprocess.TimeoutExpired:
        return True
    finally:
        end(process)
    assert process.returncode == 0, output
    return False


if __name__ == "__main__":
    with forced_low() if sys.argv[1] == "True" else nullcontext():
        sys.exit(main(sys.argv[2:]))
