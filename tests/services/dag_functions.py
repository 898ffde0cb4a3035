"""Calls the DAGs' functions in Airflow's own environment: a line of JSON in, and a line of JSON out."""

import json
import sys
from copy import copy
from types import SimpleNamespace
from unittest.mock import patch

import lakecrawl_crawl as crawl
import lakecrawl_import as importing
import lakecrawl_refresh as refresh
import lakecrawl_submit as submit


def decide(context):
    with patch.object(crawl, "alert"):
        outcome = crawl.round_result(context)
    return crawl.what_next.function(outcome), outcome["next_run"]


def alerts(context):
    with patch.object(crawl, "alert") as alert:
        crawl.round_result(context)
    return [call.args[0]["exception"] for call in alert.call_args_list]


for line in sys.stdin:
    name, run_id, try_number, given = json.loads(line)
    dag = {"refresh": refresh, "compact": refresh, "import": importing}.get(name.partition("_")[0], crawl)
    params = {
        key: copy(param).resolve(given[key]) if key in given else param.value for key, param in dag.PARAMS.items()
    }
    assert given.keys() <= params.keys()
    try:
        function = {"decide": decide, "alerts": alerts}.get(name) or getattr(dag, name, None) or getattr(submit, name)
        answer = function({"params": params, "run_id": run_id, "ti": SimpleNamespace(try_number=try_number)})
    except Exception as error:
        answer = f"{type(error).__name__}: {error}"
    print("answer:", json.dumps(answer), flush=True)
