"""Processes that a test starts, and ends again with all that they started in turn."""

import contextlib
import subprocess

import psutil


def descendants(process, words=""):
    found = []
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if words in " ".join(child.cmdline()):
                    found.append(child)
    return found


def kill(*processes):
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def end(process):
    if process.poll() is None:
        kill(*descendants(process), process)
    process.wait()
    if process.stdout:
        process.stdout.close()


@contextlib.contextmanager
def running(command, log, **options):
    with log.open("ab") as out:
        process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=out, start_new_session=True, **options)
    try:
        yield process
    finally:
        end(process)
