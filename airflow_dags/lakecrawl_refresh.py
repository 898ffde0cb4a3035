"""Keeps a crawl fresh: fetches what is due, ranks the pages, and curates the new texts.

It runs on a schedule for the crawl that LAKECRAWL_REFRESH_ROOT names, and can be triggered for any other.
"""

import os
from typing import Any

from airflow.sdk import DAG, Context, Param
from airflow.sdk.exceptions import AirflowSkipException
from lakecrawl_params import ROOT_PARAM, only_root
from lakecrawl_submit import TASK_DEFAULTS, SubmitJob, read_outcome

ROOT = os.environ.get("LAKECRAWL_REFRESH_ROOT")
COMPACTS = os.environ.get("LAKECRAWL_REFRESH_COMPACT", "").lower() in ("1", "true", "yes")
PARAMS = {
    "root": Param(ROOT, **ROOT_PARAM) if ROOT else Param(**ROOT_PARAM),
    "max_rounds": Param(
        10, type="integer", minimum=1, description="Rounds before the side jobs get their turn. Default: 10."
    ),
    "recrawl_days": Param(
        None,
        type=["null", "number"],
        exclusiveMinimum=0,
        description="The days between two visits to a page. Default: as stored.",
    ),
    "compact": Param(COMPACTS, type="boolean", description="Then store old versions of pages as patches."),
}
OUTCOME = "refresh"


def refresh_arguments(context: Context) -> list[str]:
    params = context["params"]
    cycle = [f"--set=recrawl_days={params['recrawl_days']}"] if params["recrawl_days"] else []
    return [f"--outcome={OUTCOME}", f"--rounds={params['max_rounds']}", *cycle, *only_root(context)]


def refresh_result(context: Context) -> dict[str, Any]:
    outcome = read_outcome(context, OUTCOME)
    if outcome["state"] == "paused":
        raise AirflowSkipException("The crawl is paused.")
    return outcome


def compact_arguments(context: Context) -> list[str]:
    if not context["params"]["compact"]:
        raise AirflowSkipException("The param compact is off.")
    return only_root(context)


with DAG(
    "lakecrawl_refresh",
    doc_md=__doc__,
    schedule=os.environ.get("LAKECRAWL_REFRESH_SCHEDULE", "@hourly") if ROOT else None,
    catchup=False,
    max_active_runs=1,
    params=PARAMS,
    is_paused_upon_creation=False,
    tags=["lakecrawl"],
    default_args=TASK_DEFAULTS,
):
    refresh = SubmitJob(task_id="refresh", command="crawl_round", arguments=refresh_arguments, result=refresh_result)
    rank = SubmitJob(task_id="rank", command="rank", arguments=only_root)
    curate = SubmitJob(
        task_id="curate", command="curate", arguments=only_root, trigger_rule="none_failed_min_one_success"
    )
    compact = SubmitJob(task_id="compact", command="compact", arguments=compact_arguments)
    refresh >> rank >> curate >> compact
    refresh >> curate  # so that it runs also where another process is ranking
