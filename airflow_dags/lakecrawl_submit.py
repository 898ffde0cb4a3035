"""Submits lakecrawl's jobs. Airflow has an environment of its own, so nothing here imports `crawler_lib`."""

import json
import os
import re
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import Connection, Context, Param
from airflow.sdk.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowNotFoundException,
    AirflowSkipException,
)
from lakecrawl_alert import alert

CONNECTION = "lakecrawl_spark"
PROJECT = Path(os.environ.get("LAKECRAWL_PROJECT") or Path(__file__).resolve().parents[1])
PROFILE = os.environ.get("LAKECRAWL_SPARK_PROFILE") or str(PROJECT / "conf" / "local.properties")
ROOT_PARAM = {
    "type": "string",
    "pattern": r"^(/|s3a?://)[^\x00-\x1f]+$",
    "description": "An absolute path, or s3://BUCKET/PREFIX",
}
WORDS = {"type": ["null", "array"], "items": {"type": "string", "minLength": 1}}
CONTENT_PARAMS = {
    "include": Param(None, **WORDS, description="Only URLs like example.org/docs/*"),
    "exclude": Param(None, **WORDS, description="No URLs like */print/*"),
    "media": Param(None, type=["null", "array"], items={"enum": ["html", "pdf", "text"]}),
}
SETTINGS_PARAM = Param(None, **WORDS, description="Any other settings, each as KEY=VALUE")
SCORES_PARAM = Param(None, **WORDS, description="For curation, each as NAME=MODEL#LABEL or NAME=module:function")
_FLAG_OF = {"seeds_file": "seeds", "settings": "set", "scores": "score"}
TASK_DEFAULTS = {
    "retries": 3,
    "retry_delay": timedelta(seconds=float(os.environ.get("LAKECRAWL_RETRY_AFTER_S", 60))),
    "on_failure_callback": alert,
}
_BAD_INPUT, _BUSY = "Error code is: 2.", "Error code is: 3."


class SubmitJob(SparkSubmitOperator):
    """Submits one of the files in `jobs/`.

    Its arguments are built when it runs, so that no parameter is ever rendered as a template.
    """

    def __init__(
        self,
        *,
        job: str,
        arguments: Callable[[Context], list[str]],
        result: Callable[[Context], Any] | None = None,
        **options: Any,
    ) -> None:
        application = str(PROJECT / "jobs" / f"{job}.py")
        # A retry goes on from the crawl's own record. With `durable`, the operator refuses YARN's cluster mode.
        super().__init__(application=application, conn_id=CONNECTION, name=f"lakecrawl-{job}", durable=False, **options)
        self._arguments, self._result = arguments, result

    def execute(self, context: Context) -> Any:
        try:
            master = Connection.get(CONNECTION).host or ""  # without it, the operator would try YARN
        except AirflowNotFoundException:
            raise AirflowFailException(f"Add a Spark connection {CONNECTION}, with the master as its host.") from None
        os.chdir(PROJECT)  # the profiles name files from there
        self.conf = read_profile(Path(PROFILE))  # as a properties file, it would replace the platform's defaults
        if not master.startswith("local"):
            self.jars = ",".join(sorted(map(str, PROJECT.glob(".venv/jars/*.jar"))))
        self.application_args = self._arguments(context)
        try:
            super().execute(context)
        except AirflowException as error:
            if _BAD_INPUT in str(error):
                said = re.findall(r"lakecrawl: (.*)", str(error)) or ["The task's log says why."]
                raise AirflowFailException(f"The job refused its parameters. {said[-1]}") from None
            if _BUSY in str(error):
                raise AirflowSkipException("Another process is doing this job.") from None
            raise
        return self._result(context) if self._result else None


def read_profile(path: Path) -> dict[str, str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise AirflowFailException(f"Cannot read the Spark profile {path}: {error.strerror}.") from None
    return dict(re.findall(r"^[ \t]*([\w.-]+)[ \t=:]+(.*?)\s*$", text, re.MULTILINE))


def flags(context: Context, *names: str) -> list[str]:
    """The flags for those of these params that are set."""
    words = []
    for name in names:
        given = context["params"][name]
        values = [",".join(given)] if given and name == "media" else given if isinstance(given, list) else [given]
        flag = _FLAG_OF.get(name, name.replace("_", "-"))
        words += [f"--{flag}={value}" for value in values if value not in (None, "")]
    return words


def curate_arguments(context: Context) -> list[str]:
    return [*flags(context, "scores"), *only_root(context)]


def only_root(context: Context) -> list[str]:
    return ["--", context["params"]["root"]]


def read_outcome(context: Context, name: str) -> dict[str, str]:
    """Read the outcome that `crawl_round.py --outcome NAME` wrote. An exit status alone cannot say "finished"."""
    root, key = context["params"]["root"], f"_control/outcomes/{name}.json"
    if "://" in root:
        import boto3

        bucket, *prefix = filter(None, root.partition("://")[2].split("/"))
        data = boto3.client("s3").get_object(Bucket=bucket, Key="/".join([*prefix, key]))["Body"].read()
    else:
        data = Path(root, key).read_bytes()
    outcome: dict[str, str] = json.loads(data)
    if outcome["state"] == "blocked":
        raise AirflowFailException(outcome["detail"])
    return outcome
