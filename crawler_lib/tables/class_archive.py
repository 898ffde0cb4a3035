"""An archive of the Java classes that a round loads. The JVM maps it into memory, and so starts seconds sooner.

The JVM checks an archive against its jars, and ignores one that does not fit.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from crawler_lib.errors import CrawlError
from crawler_lib.tables.jars import cache_folder, spark_jars
from crawler_lib.tables.java import find_java

RECORDING_TIMEOUT_S = 600
_END_OF_CLASS_PATH = "SPARK_DIST_CLASSPATH"
# The address guard refuses this seed, so its round runs every step and makes no request.
_ONE_ROUND = ("http://127.0.0.1/", "--network", "127.0.0.2/32", "--rounds", "1")


def archive_options(java: str, jars: list[Path]) -> str:
    """The JVM's options for using the archive of this Java and these jars, if there is one."""
    path = _archive_path(java, jars)
    return f' "-XX:SharedArchiveFile={path}" -Xlog:cds*=off' if path.exists() else ""


@contextmanager
def after_the_archived(jars: list[str]) -> Iterator[None]:
    """Give a JVM that starts in the block more jars. An archive fits only a class path that starts as its own did."""
    before = os.environ.get(_END_OF_CLASS_PATH, "")
    os.environ[_END_OF_CLASS_PATH] = os.pathsep.join(filter(None, [*jars, before]))
    try:
        yield
    finally:
        os.environ[_END_OF_CLASS_PATH] = before


def record_archive() -> None:
    """Run one round in a JVM that writes the archive as it exits. It replaces the archives of other installations."""
    path = _archive_path(find_java(), spark_jars())
    for old in cache_folder().glob("classes-*.jsa"):
        old.unlink()
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        draft = Path(scratch, path.name)
        own = {name: value for name, value in os.environ.items() if "LAKECRAWL_" not in name or "JARS" in name}
        recording = own | {"SPARK_SUBMIT_OPTS": f'"-XX:ArchiveClassesAtExit={draft}" -Xlog:cds*=off'}
        command = [sys.executable, "-m", "crawler_lib.cli", "run", str(Path(scratch, "crawl")), *_ONE_ROUND]
        # The JVM holds the pipe until it has written the archive.
        subprocess.run(command, env=recording, capture_output=True, timeout=RECORDING_TIMEOUT_S, check=False)
        if not draft.exists():
            raise CrawlError("Java wrote no class archive. Crawls work without one, and start a little later.")
        draft.replace(path)


def _archive_path(java: str, jars: list[Path]) -> Path:
    spark = find_spec("pyspark")
    installation = "\n".join([os.path.realpath(java), str(spark and spark.origin), *map(str, jars)])
    return cache_folder() / f"classes-{hashlib.sha256(os.fsencode(installation)).hexdigest()[:16]}.jsa"
