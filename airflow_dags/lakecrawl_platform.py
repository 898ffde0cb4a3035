"""How a job gets to Spark. On another platform, replace `operator_for`: docs/airflow.md has an example."""

import os
import re
import subprocess
from pathlib import Path

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import BaseOperator, Connection
from airflow.sdk.exceptions import AirflowFailException, AirflowNotFoundException

CONNECTION = "lakecrawl_spark"
PROJECT = Path(os.environ.get("LAKECRAWL_PROJECT") or Path(__file__).resolve().parents[1])
# Where the cluster has jobs/command.py already, the workers need no checkout.
JOB_FILE = os.environ.get("LAKECRAWL_JOB_FILE")
JARS_TIMEOUT_S = 1800


def operator_for(name: str, arguments: list[str]) -> BaseOperator:
    """An operator that runs jobs/command.py with these arguments, and waits for it. It is executed, not scheduled."""
    try:
        master = Connection.get(CONNECTION).host or ""  # without it, the operator would try YARN
    except AirflowNotFoundException:
        raise AirflowFailException(f"Add a Spark connection {CONNECTION}, with the master as its host.") from None
    profile = os.environ.get("LAKECRAWL_SPARK_PROFILE")
    jars = os.environ.get("LAKECRAWL_JOB_JARS")
    if not JOB_FILE:
        os.chdir(PROJECT)  # the profiles name files from there
        profile = profile or "conf/local.properties"
        fetched = _jars_of_checkout(for_s3=any(re.search(r"(?:^|=)s3a?://", word) for word in arguments))
        jars = None if master.startswith("local") else fetched
    return SparkSubmitOperator(
        task_id=name,
        name=f"lakecrawl-{name}",
        application=JOB_FILE or str(PROJECT / "jobs" / "command.py"),
        application_args=arguments,
        conn_id=CONNECTION,
        conf=read_profile(Path(profile)) if profile else {},  # a properties file would replace the platform's defaults
        jars=jars,
        durable=False,  # a retry goes on from the crawl's own record, and YARN's cluster mode refuses this
    )


def read_profile(path: Path) -> dict[str, str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise AirflowFailException(f"Cannot read the Spark profile {path}: {error.strerror}.") from None
    return dict(re.findall(r"^[ \t]*([\w.-]+)[ \t=:]+(.*?)\s*$", text, re.MULTILINE))


def _jars_of_checkout(for_s3: bool) -> str:
    """The jars in the checkout's folder for them. Those for S3 are fetched when they are first needed."""
    if for_s3:
        command = [str(PROJECT / ".venv/bin/lakecrawl"), "jars", "--s3"]
        fetch = subprocess.run(command, capture_output=True, text=True, timeout=JARS_TIMEOUT_S, check=False)
        if fetch.returncode:
            raise RuntimeError(fetch.stderr.strip())
    return ",".join(sorted(map(str, PROJECT.glob(".venv/jars/*.jar"))))
