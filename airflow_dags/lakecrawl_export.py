"""Curates a crawl and exports its corpus, also while the crawl goes on."""

from airflow.sdk import DAG, Param
from lakecrawl_params import EXPORT_PARAMS, ROOT_PARAM
from lakecrawl_submit import TASK_DEFAULTS, export_task

PARAMS = {
    "root": Param(**ROOT_PARAM),
    **EXPORT_PARAMS,
    "export": Param(**ROOT_PARAM | {"description": "Where to write the corpus: a folder, or s3://BUCKET/PREFIX"}),
}

with DAG(
    "lakecrawl_export",
    doc_md=__doc__,
    schedule=None,
    params=PARAMS,
    is_paused_upon_creation=False,
    tags=["lakecrawl"],
    default_args=TASK_DEFAULTS,
):
    export_task()
