"""Crawls from seeds to an export. Each run takes some rounds and curates, and triggers the next while there is work.

Only `root` is needed for a crawl that exists, since settings are stored with it. A run that succeeds may have a next
one: the asset `lakecrawl_crawl_ended` tells when the last is over.
"""

import hashlib
import math
import re
from typing import Any

from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG, Context, Param, task
from airflow.sdk.exceptions import AirflowException, AirflowSkipException
from lakecrawl_alert import alert
from lakecrawl_params import (
    CONTENT_PARAMS,
    EXPORT_PARAMS,
    ROOT_PARAM,
    SCORES_PARAM,
    SETTINGS_PARAMS,
    choice,
    export_flags,
    flags,
    number,
    only_root,
    place,
    text,
    words,
)
from lakecrawl_submit import CRAWL_ENDED, TASK_DEFAULTS, SubmitJob, export_task, read_outcome

DAG_ID = "lakecrawl_crawl"
PARAMS = {
    "root": Param(**ROOT_PARAM),
    "seeds": words("URLs or host names, one on each line. Default: none.", maxItems=1000),
    "seeds_file": place("A file of seeds: an absolute path that the driver can read, or on S3. Default: none."),
    "scope": choice(
        "The seeds' folders, hosts or domains, or anywhere. Default: domain.", "path", "host", "domain", "web"
    ),
    **CONTENT_PARAMS,
    "max_depth": number("Links to follow from a seed. Default: 10.", 0),
    "max_pages": number("The crawl is finished when it has stored this many pages. Default: no limit.", 1),
    "max_rounds": number("The chain of runs ends after this many rounds. Default: no limit.", 1),
    "rounds_per_run": Param(
        10, type="integer", minimum=1, description="Rounds that share one start of Spark. Default: 10."
    ),
    "contact": text(
        "Your e-mail address or URL, for the User-Agent. The public web needs it. Default: the stored one."
    ),
    "network": words("The addresses to reach: public, or ranges such as 10.0.0.0/8. Default: public."),
    **SETTINGS_PARAMS,
    "scores": SCORES_PARAM,
    "focus": text("Learn to fetch first the pages that meet this SQL, such as edu > 0.5. Default: the stored one."),
    "unblock": choice(
        "What to do with a round that has failed a check. Default: leave it blocked.", "retry", "accept", "discard"
    ),
    **EXPORT_PARAMS,
}
_FLAGS = (
    *("seeds_file", "scope", "max_depth", "max_pages", "contact", "network", "scores", "focus", "unblock"),
    *(*SETTINGS_PARAMS, *CONTENT_PARAMS),
)
_PASSED_ON = ("root", "max_rounds", "rounds_per_run", *EXPORT_PARAMS)


def place_in_chain(run_id: str) -> tuple[str, int]:
    """The run that a user triggered, and this run's number since."""
    later = re.fullmatch(r"next__(.+)__(\d+)", run_id)
    return (later[1], int(later[2])) if later else (run_id, 1)


def outcome_name(context: Context) -> str:
    return hashlib.sha256(place_in_chain(context["run_id"])[0].encode()).hexdigest()[:16]


def rounds_left(context: Context) -> float:
    """Of `max_rounds`, when this run begins."""
    params = context["params"]
    earlier_runs = place_in_chain(context["run_id"])[1] - 1
    left: float = (params["max_rounds"] or math.inf) - earlier_runs * params["rounds_per_run"]
    return left


def round_arguments(context: Context) -> list[str]:
    params = context["params"]
    own = [f"--outcome={outcome_name(context)}", f"--rounds={min(params['rounds_per_run'], rounds_left(context))}"]
    if params["export"] and place_in_chain(context["run_id"])[1] == 1:  # so that a mistake shows before the crawl
        own += [f"--check-export={word}" for word in (*export_flags(context), params["export"])]
    return [*own, *flags(context, *_FLAGS), *only_root(context), *(params["seeds"] or [])]


def round_result(context: Context) -> dict[str, Any]:
    params = context["params"]
    first_run, run_number = place_in_chain(context["run_id"])
    outcome = read_outcome(context, outcome_name(context))
    if outcome["state"] == "busy" and context["ti"].try_number > 1:
        raise AirflowException(f"The driver of the last try may not have ended yet. {outcome['detail']}")
    has_rounds_left = rounds_left(context) > params["rounds_per_run"]
    if outcome.get("is_stalled") or (outcome["state"] == "busy" and run_number > 1):
        alert({**context, "exception": f"the chain of runs ends with work left: {outcome['detail']}"})
    return outcome | {
        "goes_on": outcome["state"] == "stopped" and has_rounds_left,
        # A fixed id, so that a repeated task cannot start a second chain.
        "next_run": f"next__{first_run}__{run_number + 1}",
        "next_params": {name: params[name] for name in _PASSED_ON},
    }


def curate_arguments(context: Context) -> list[str]:
    if context["ti"].xcom_pull(task_ids="crawl_round", key="state") in ("busy", "paused"):
        raise AirflowSkipException("The crawl is paused, or has another driver.")
    return only_root(context)


def is_last_run(context: Context) -> bool:
    return not context["ti"].xcom_pull(task_ids="crawl_round", key="goes_on")


@task.branch
def what_next(outcome: dict[str, Any]) -> str | None:
    print(f"The crawl at {outcome['root']} is {outcome['state']}: {outcome['detail']}")
    if outcome["goes_on"]:
        return "next_round"
    return None if outcome["state"] in ("busy", "paused") else "ended"


@task(outlets=[CRAWL_ENDED])
def ended(outcome: dict[str, Any], outlet_events: Any = None) -> None:
    outlet_events[CRAWL_ENDED].extra = {name: outcome[name] for name in ("root", "state", "rounds", "pages", "texts")}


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
        task_id="crawl_round",
        command="crawl_round",
        arguments=round_arguments,
        result=round_result,
        multiple_outputs=True,
    )
    curate = SubmitJob(task_id="curate", command="curate", arguments=curate_arguments, waits_if_busy=is_last_run)
    next_round = TriggerDagRunOperator(
        task_id="next_round",
        trigger_dag_id=DAG_ID,
        trigger_run_id=crawl_round.output["next_run"],
        conf=crawl_round.output["next_params"],
        logical_date=None,
        skip_when_already_exists=True,
        on_skipped_callback=lambda context: alert({**context, "exception": "the chain's next run exists already"}),
    )
    last = ended(crawl_round.output)
    what_next(crawl_round.output) >> [next_round, last]
    crawl_round >> curate >> last >> export_task()  # the next run fetches meanwhile
