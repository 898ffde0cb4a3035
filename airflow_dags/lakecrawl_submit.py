"""The tasks that run lakecrawl's commands. Airflow has an environment of its own, so nothing imports `crawler_lib`."""

import json
import os
import re
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import Asset, BaseOperator, Context
from airflow.sdk.exceptions import AirflowException, AirflowFailException, AirflowSkipException
from lakecrawl_alert import alert
from lakecrawl_params import export_flags, only_root
from lakecrawl_platform import operator_for

# Other DAGs can wait for these. An event's `extra` has the crawl's `root`, and its counts.
CRAWL_ENDED = Asset("lakecrawl_crawl_ended")
EXPORTED = Asset("lakecrawl_exported")

TASK_DEFAULTS = {
    "retries": 3,
    "retry_delay": timedelta(seconds=float(os.environ.get("LAKECRAWL_RETRY_AFTER_S", 60))),
    "execution_timeout": timedelta(hours=float(os.environ.get("LAKECRAWL_TASK_LIMIT_H", 12))),
    "on_failure_callback": alert,
}
# The job's exit status, as the hook gives it for spark-submit or for a pod of Kubernetes.
_BAD_INPUT = re.compile(r"code is: 2\b")
_BUSY = re.compile(r"code is: 3\b")


class SubmitJob(BaseOperator):
    """Runs one command on Spark. Its arguments are built when it runs, so that no param is rendered as a template."""

    def __init__(
        self,
        *,
        command: str,
        arguments: Callable[[Context], list[str]],
        result: Callable[[Context], Any] | None = None,
        waits_if_busy: Callable[[Context], bool] = lambda context: False,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._command = command
        self._arguments = arguments
        self._result = result
        self._waits_if_busy = waits_if_busy
        self._operator: BaseOperator | None = None

    def execute(self, context: Context) -> Any:
        while not self._has_run(context):
            if not self._waits_if_busy(context):
                raise AirflowSkipException("Another process is doing this job.")
            time.sleep(self.retry_delay.total_seconds())  # until the task's time limit
        return self._result(context) if self._result else None

    def _has_run(self, context: Context) -> bool:
        """False if another process has the job's lease."""
        self._operator = operator_for(self.task_id, [self._command, *self._arguments(context)])
        try:
            self._operator.execute(context)
        except AirflowException as error:
            said = re.findall(r"lakecrawl: (.*)", str(error))[-1:]
            if _BAD_INPUT.search(str(error)):
                raise AirflowFailException(" ".join(["The job refused its parameters.", *said])) from None
            if _BUSY.search(str(error)):
                return False
            if said:
                raise AirflowException(said[0]) from error
            raise
        return True

    def on_kill(self) -> None:
        if self._operator:
            self._operator.on_kill()


def export_task(**options: Any) -> SubmitJob:
    """It is skipped unless the param `export` is set. It waits for a curation that is running."""
    return SubmitJob(
        task_id="export",
        command="export",
        arguments=export_arguments,
        result=export_result,
        waits_if_busy=lambda context: True,
        outlets=[EXPORTED],
        **options,
    )


def export_arguments(context: Context) -> list[str]:
    out = context["params"]["export"]
    if not out:
        raise AirflowSkipException("The param export is not set.")
    return [*export_flags(context), *only_root(context), out]


def export_result(context: Context) -> dict[str, Any]:
    params = context["params"]
    manifest = read_json(params["export"], "manifest.json")
    facts = {"root": params["root"], "out": params["export"], "rows": manifest["rows"], "round": manifest["round"]}
    context["outlet_events"][EXPORTED].extra = facts
    return facts


def read_outcome(context: Context, name: str) -> dict[str, Any]:
    """Read the outcome that `crawl_round --outcome NAME` wrote. An exit status alone cannot say "finished"."""
    root = context["params"]["root"]
    outcome = read_json(root, f"_control/outcomes/{name}.json") | {"root": root}
    if outcome["state"] == "blocked":
        raise AirflowFailException(f"{outcome['detail']} From Airflow, trigger lakecrawl_crawl with the param unblock.")
    return outcome


def read_json(folder: str, key: str) -> dict[str, Any]:
    if "://" in folder:
        import boto3

        bucket, *prefix = filter(None, folder.partition("://")[2].split("/"))
        data = boto3.client("s3").get_object(Bucket=bucket, Key="/".join([*prefix, key]))["Body"].read()
    else:
        data = Path(folder, key).read_bytes()
    content: dict[str, Any] = json.loads(data)
    return content
