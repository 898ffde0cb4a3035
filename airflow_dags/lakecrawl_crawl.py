"""Runs a round of a crawl, or several, and triggers itself again while there is work. Then it curates the new texts.

Only `root` is needed for a crawl that exists, since settings are stored with it.
"""

import hashlib
import math
import re
from typing import Any

from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG, Context, Param, task
from airflow.sdk.exceptions import AirflowException
from lakecrawl_alert import alert
from lakecrawl_submit import (
    CONTENT_PARAMS,
    ROOT_PARAM,
    SCORES_PARAM,
    SETTINGS_PARAM,
    TASK_DEFAULTS,
    WORDS,
    SubmitJob,
    curate_arguments,
    flags,
    read_outcome,
)

DAG_ID = "lakecrawl_crawl"
PARAMS = {
    "root": Param(**ROOT_PARAM),
    "seeds": Param(None, **WORDS, maxItems=1000, description="URLs or host names"),
    "seeds_file": Param(None, type=["null", "string"], pattern="^/", description="A file that the driver can read"),
    "scope": Param(None, type=["null", "string"], enum=[None, "path", "host", "domain", "web"]),
    **CONTENT_PARAMS,
    "max_depth": Param(None, type=["null", "integer"], minimum=0),
    "max_pages": Param(None, type=["null", "integer"], minimum=1),
    "max_rounds": Param(None, type=["null", "integer"], minimum=1, description="Stop after this many rounds"),
    "rounds_per_run": Param(1, type="integer", minimum=1, description="Rounds that share one start of Spark"),
    "contact": Param(None, type=["null", "string"], description="An e-mail address or URL; the public web needs it"),
    "network": Param(None, **WORDS, description="public, or address ranges"),
    "settings": SETTINGS_PARAM,
    "scores": SCORES_PARAM,
}
_FLAGS = ("seeds_file", "settings", "scope", "max_depth", "max_pages", "contact", "network", *CONTENT_PARAMS)


def place_in_chain(run_id: str) -> tuple[str, int]:
    """The run that a user triggered, and this run's number since."""
    later = re.fullmatch(r"next__(.+)__(\d+)", run_id)
    return (later[1], int(later[2])) if later else (run_id, 1)


def outcome_name(context: Context) -> str:
    return hashlib.sha256(place_in_chain(context["run_id"])[0].encode()).hexdigest()[:16]


def rounds_left(context: Context) -> float:
    """Of `max_rounds`, when this run begins."""
    params, number = context["params"], place_in_chain(context["run_id"])[1]
    left: float = (params["max_rounds"] or math.inf) - (number - 1) * params["rounds_per_run"]
    return left


def round_arguments(context: Context) -> list[str]:
    params, words = context["params"], [f"--outcome={outcome_name(context)}"]
    words.append(f"--rounds={min(params['rounds_per_run'], rounds_left(context))}")
    return [*words, *flags(context, *_FLAGS), "--", params["root"], *(params["seeds"] or [])]


def round_result(context: Context) -> dict[str, Any]:
    params, (first_run, number) = context["params"], place_in_chain(context["run_id"])
    outcome = read_outcome(context, outcome_name(context))
    if outcome["state"] == "busy" and context["ti"].try_number > 1:
        raise AirflowException(f"The driver of the last try may not have ended yet. {outcome['detail']}")
    has_rounds_left = rounds_left(context) > params["rounds_per_run"]
    if outcome.get("is_stalled") or (outcome["state"] == "busy" and number > 1):
        alert({**context, "exception": f"the chain of runs ends with work left: {outcome['detail']}"})
    return outcome | {
        "goes_on": outcome["state"] == "stopped" and has_rounds_left,
        # A fixed id, so that a repeated task cannot start a second chain.
        "next_run": f"next__{first_run}__{number + 1}",
        "next_params": {name: params[name] for name in ("root", "max_rounds", "rounds_per_run", "scores")},
    }


@task.branch
def what_next(outcome: dict[str, Any]) -> str | None:
    print(f"The crawl is {outcome['state']}: {outcome['detail']}")
    if outcome["goes_on"]:
        return "next_round"
    return None if outcome["state"] in ("busy", "paused") else "curate"


with DAG(
    DAG_ID,
    doc_md=__doc__,
    schedule=None,
    params=PARAMS,
    is_paused_upon_creation=False,
    tags=["lakecrawl"],
    default_args=TASK_DEFAULTS,
):
    crawl_round = SubmitJob(
        task_id="crawl_round", job="crawl_round", arguments=round_arguments, result=round_result, multiple_outputs=True
    )
    next_round = TriggerDagRunOperator(
        task_id="next_round",
        trigger_dag_id=DAG_ID,
        trigger_run_id=crawl_round.output["next_run"],
        conf=crawl_round.output["next_params"],
        logical_date=None,
        skip_when_already_exists=True,
        on_skipped_callback=lambda context: alert({**context, "exception": "the chain's next run exists already"}),
    )
    curate = SubmitJob(task_id="curate", job="curate", arguments=curate_arguments)
    what_next(crawl_round.output) >> [next_round, curate]
