"""The alert hook. Put your own channel here, or give the connection `lakecrawl_alert` a webhook's URL as its host."""

import json
import logging
import urllib.request

from airflow.sdk import Connection, Context
from airflow.sdk.exceptions import AirflowNotFoundException

log = logging.getLogger(__name__)


def alert(context: Context) -> None:
    """Called when a task has failed for good."""
    facts = {
        "dag": context["dag"].dag_id,
        "run": context["run_id"],
        "task": context["task"].task_id,
        "root": context["params"]["root"],
        "error": _shortened(str(context.get("exception") or "it was killed")),
    }
    log.error("A crawl needs attention: %s", facts)
    try:
        url = Connection.get("lakecrawl_alert").host
    except AirflowNotFoundException:
        return
    text = "lakecrawl: {task} failed for {root} in run {run}: {error}".format(**facts)
    # Chat services read <...> in `text` as markup.
    body = json.dumps(facts | {"text": text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")})
    try:
        urllib.request.urlopen(
            urllib.request.Request(url, body.encode(), {"Content-Type": "application/json"}), timeout=20
        )
    except (OSError, ValueError) as error:
        log.error("The alert could not be sent (%s).", type(error).__name__)  # a webhook's URL is a secret


def _shortened(error: str) -> str:
    """The start and the end of a long message. That of spark-submit has its command first, and its cause last."""
    return error if len(error) <= 1000 else f"{error[:200]} … {error[-797:]}"
