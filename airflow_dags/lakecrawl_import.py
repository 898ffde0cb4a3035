"""Imports WARC files into a crawl, which may be new, and curates their texts. It makes no request to any site."""

from airflow.sdk import DAG, Context, Param
from lakecrawl_submit import (
    CONTENT_PARAMS,
    ROOT_PARAM,
    SCORES_PARAM,
    SETTINGS_PARAM,
    TASK_DEFAULTS,
    SubmitJob,
    curate_arguments,
    flags,
    only_root,
)

_PLACE = {"type": "string", "pattern": "^(/|s3a?://|https?://)"}
PARAMS = {
    "root": Param(**ROOT_PARAM),
    "warcs": Param(
        type="array", items=_PLACE, minItems=1, maxItems=1000, description="Files, folders or warc.paths.gz"
    ),
    **CONTENT_PARAMS,
    "settings": SETTINGS_PARAM,
    "scores": SCORES_PARAM,
}


def import_arguments(context: Context) -> list[str]:
    return [*flags(context, "settings", *CONTENT_PARAMS), *only_root(context), *context["params"]["warcs"]]


with DAG(
    "lakecrawl_import",
    doc_md=__doc__,
    schedule=None,
    params=PARAMS,
    is_paused_upon_creation=False,
    tags=["lakecrawl"],
    default_args=TASK_DEFAULTS,
):
    importing = SubmitJob(task_id="import", job="import_warc", arguments=import_arguments)
    importing >> SubmitJob(task_id="curate", job="curate", arguments=curate_arguments)
