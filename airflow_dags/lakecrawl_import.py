"""Imports WARC files into a crawl, which may be new, and curates their texts. It makes no request to any site."""

from airflow.sdk import DAG, Context, Param
from lakecrawl_params import CONTENT_PARAMS, EXPORT_PARAMS, ROOT_PARAM, SCORES_PARAM, SETTINGS_PARAMS, flags, only_root
from lakecrawl_submit import TASK_DEFAULTS, SubmitJob, export_task

_PLACE = {"type": "string", "pattern": "^(/|s3a?://|https?://)"}
PARAMS = {
    "root": Param(**ROOT_PARAM),
    "warcs": Param(
        type="array", items=_PLACE, minItems=1, maxItems=1000, description="Files, folders or warc.paths.gz"
    ),
    **CONTENT_PARAMS,
    **SETTINGS_PARAMS,
    "scores": SCORES_PARAM,
    **EXPORT_PARAMS,
}


def import_arguments(context: Context) -> list[str]:
    return [
        *flags(context, "scores", *SETTINGS_PARAMS, *CONTENT_PARAMS),
        *only_root(context),
        *context["params"]["warcs"],
    ]


with DAG(
    "lakecrawl_import",
    doc_md=__doc__,
    schedule=None,
    params=PARAMS,
    is_paused_upon_creation=False,
    tags=["lakecrawl"],
    default_args=TASK_DEFAULTS,
):
    importing = SubmitJob(task_id="import", command="import", arguments=import_arguments)
    curate = SubmitJob(task_id="curate", command="curate", arguments=only_root)
    importing >> curate >> export_task(trigger_rule="none_failed")
