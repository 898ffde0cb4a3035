"""The Spark session: the caller's own if there is one, or else a quiet local one."""

import contextlib
import locale
import os
import re
import resource
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from py4j.protocol import Py4JError
from pyspark import SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from crawler_lib.decoding import open_text
from crawler_lib.errors import CrawlError, InputError
from crawler_lib.storage.store import Store
from crawler_lib.tables.class_archive import after_the_archived, archive_options
from crawler_lib.tables.jars import cache_folder, spark_jars
from crawler_lib.tables.java import find_java
from crawler_lib.tables.machine import sized_for_this_machine, task_slots

MAX_LOG_BYTES = 10_000_000
LEAST_OPEN_FILES = 512
PARTITIONS_PER_CORE = 4  # on a cluster, where Spark joins the small ones again
# What the rounds rely on, in any session.
_REQUIRED = {
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.session.timeZone": "UTC",
}
# Unless the session says otherwise.
_PREFERRED = {
    "spark.sql.parquet.compression.codec": "zstd",
    "spark.sql.parquet.columnarReaderBatchSize": "512",  # rows of any size, and texts can be long
    "spark.sql.execution.arrow.maxRecordsPerBatch": "256",
    "spark.databricks.delta.merge.materializeSource": "none",  # sources are staged files
    "spark.databricks.delta.optimize.maxFileSize": str(256 << 20),
    "spark.databricks.delta.optimize.minFileSize": str(32 << 20),
    "spark.databricks.delta.optimize.maxDeletedRowsRatio": "0.3",
}
_PREFERRED_ON_ONE_MACHINE = {
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "100000",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "4",
}


def log_path() -> Path:
    return cache_folder() / "spark.log"


def get_session(*stores: Store, only_to_read: bool = False) -> SparkSession:
    """A Spark session that can read and write these stores. `only_to_read` overrides none of a user's options."""
    on_s3 = [store for store in stores if store.uri().startswith("s3://")]
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    with _keeping_ctrl_c():
        if SparkContext._active_spark_context or "PYSPARK_GATEWAY_PORT" in os.environ:  # a notebook, or spark-submit
            spark = SparkSession.builder.getOrCreate()
            _require_delta(spark)
            required = {} if only_to_read else _REQUIRED
        else:
            spark = _start_local(bool(on_s3))
            required = _REQUIRED
    is_local = str(spark.sparkContext.master).startswith("local")
    partitions = task_slots(spark) * (1 if is_local else PARTITIONS_PER_CORE)
    preferred = _PREFERRED | {"spark.sql.shuffle.partitions": str(partitions)}
    preferred |= _PREFERRED_ON_ONE_MACHINE if is_local else {}
    for name, value in preferred.items():
        if spark.conf.get(name, None) is None:
            spark.conf.set(name, value)
    for name, value in required.items():
        spark.conf.set(name, value)
    _require_unicode_paths(spark, stores)
    for store in on_s3:
        _point_s3a_at(spark, store)
    return spark


def running_tasks() -> tuple[int, int]:
    """How many tasks of Spark's present stages are done, and how many they have."""
    with contextlib.suppress(Py4JError, OSError):
        if context := SparkContext._active_spark_context:
            tracker = context.statusTracker()
            stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
            return sum(one.numCompletedTasks for one in stages), sum(one.numTasks for one in stages)
    return 0, 0


def has_ended() -> bool:
    """Whether a JVM was started, and has since stopped or died."""
    if SparkContext._gateway is None:
        return False
    context = SparkContext._active_spark_context
    try:
        SparkContext._gateway.jvm.System.nanoTime()
        return bool(context and context._jsc.sc().isStopped())
    except (Py4JError, OSError):
        return True


def cancel_jobs() -> None:
    if context := SparkContext._active_spark_context:
        with contextlib.suppress(Py4JError, OSError):
            context.cancelAllJobs()


def _point_s3a_at(spark: SparkSession, store: Store) -> None:
    from crawler_lib.tables import s3a

    if not _has_class(spark, "org.apache.hadoop.fs.s3a.S3AFileSystem"):
        raise InputError(
            'This Spark session cannot read S3. Give spark-submit `--jars "$(lakecrawl jars --s3)"`, or in a notebook '
            "restart the kernel and open the crawl on S3 first."
        )
    s3a.configure(spark, store)


def _start_local(s3: bool) -> SparkSession:
    java = find_java()
    _require_open_files()
    if sys.platform == "linux" and locale.getencoding().upper() != "UTF-8":
        os.environ["LC_ALL"] = "C.UTF-8"  # Java encodes file names by the locale, and no option of its own changes that
    options = _read_profile(Path(__file__).with_name("local.properties")) | sized_for_this_machine()
    if profile := os.environ.get("LAKECRAWL_SPARK_PROFILE"):
        options |= _read_profile(Path(profile))
    of_delta = spark_jars()
    jars = list(map(str, spark_jars(s3)))
    options["spark.driver.extraJavaOptions"] += archive_options(java, of_delta)
    options["spark.driver.extraClassPath"] = os.pathsep.join(jars[: len(of_delta)])
    if options["spark.master"].startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("SPARK_LOCAL_HOSTNAME", "localhost")
    else:
        options.setdefault("spark.jars", ",".join(jars))
    os.environ.pop("SPARK_HOME", None)  # another Spark would not match Delta's jars
    try:
        with _stderr_to(log_path()), after_the_archived(jars[len(of_delta) :]):
            spark = SparkSession.builder.appName("lakecrawl").config(map=dict(options)).getOrCreate()
    except (PySparkException, Py4JError):
        raise CrawlError(f"Spark did not start. The end of {log_path()} says why.") from None
    # When the JVM dies, this server would print a traceback of its own beside our message.
    spark.sparkContext._accumulatorServer.handle_error = lambda *_: None  # type: ignore[method-assign]
    return spark


def _require_open_files() -> None:
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if 0 <= limit < LEAST_OPEN_FILES:  # Java lifts the soft limit
        raise InputError(
            f"This process may open only {limit} files, which is too few for Spark. Raise the limit, as by "
            "`ulimit -n 4096` in a new shell."
        )


def _require_unicode_paths(spark: SparkSession, stores: Sequence[Store]) -> None:
    for path in (str(store) for store in stores if not str(store).isascii() and "://" not in str(store)):
        encoding = spark._jvm.System.getProperty("sun.jnu.encoding")  # type: ignore[union-attr]
        if encoding != "UTF-8":
            raise InputError(f"Spark cannot name {path} in its locale's {encoding}. Start it with LC_ALL=C.UTF-8.")


def _read_profile(path: Path) -> dict[str, str]:
    try:
        with path.open("rb") as file:
            return dict(re.findall(r"^[ \t]*([\w.-]+)[ \t=:]+(.*?)\s*$", open_text(file).read(), re.MULTILINE))
    except OSError as error:
        raise InputError(f"Cannot read the Spark profile {path}: {error.strerror}.") from None


def _require_delta(spark: SparkSession) -> None:
    extensions = spark.conf.get("spark.sql.extensions", None) or ""
    if not (_has_class(spark, "io.delta.tables.DeltaTable") and "DeltaSparkSessionExtension" in extensions):
        raise InputError(
            "This Spark session has no Delta Lake. Give spark-submit `--properties-file conf/local.properties "
            '--jars "$(lakecrawl jars)"`, or in a notebook let `Crawl` start the session.'
        )


def _has_class(spark: SparkSession, name: str) -> bool:
    try:
        spark._jvm.org.apache.spark.util.Utils.classForName(name, False, False)  # type: ignore[union-attr]
    except Py4JError:
        return False
    return True


@contextlib.contextmanager
def _keeping_ctrl_c() -> Iterator[None]:
    """Keep our Ctrl-C handler.

    A new SparkContext installs its own, which would cancel tasks that have pages to save.
    """
    handler = signal.getsignal(signal.SIGINT)
    yield
    if threading.current_thread() is threading.main_thread() and handler is not None:
        signal.signal(signal.SIGINT, handler)


@contextlib.contextmanager
def _stderr_to(path: Path) -> Iterator[None]:
    """Send standard error to a file during the block. A JVM that starts there keeps writing to that file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and path.stat().st_size > MAX_LOG_BYTES:
        path.replace(path.with_suffix(".old.log"))
    saved = os.dup(2)
    try:
        with path.open("ab") as log:
            os.dup2(log.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
