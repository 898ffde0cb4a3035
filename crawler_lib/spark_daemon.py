"""Spark's daemon for Python workers, without the zip files that Spark puts on its path.

They hold no bytecode, so each new worker would compile PySpark. And before Python 3.13, each task reads the list of
their files again, which takes longer than a small task does.
"""

import sys
from importlib.machinery import PathFinder
from pathlib import Path


def without_spark_archives(path: list[str]) -> list[str]:
    """Only archives inside the installed PySpark go. Those of another Spark have to win over it."""
    installed = PathFinder.find_spec("pyspark", [entry for entry in path if Path(entry).is_dir()])
    if not (installed and installed.origin):
        return path
    home = Path(installed.origin).resolve().parent
    return [entry for entry in path if not (Path(entry).is_file() and Path(entry).resolve().is_relative_to(home))]


if __name__ == "__main__":
    kept = without_spark_archives(sys.path)
    for archive in set(sys.path) - set(kept):
        sys.path_importer_cache.pop(archive, None)
    sys.path[:] = kept

    from pyspark.daemon import manager

    manager()
