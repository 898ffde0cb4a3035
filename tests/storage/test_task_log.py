"""What tasks log reaches the driver's log, and only when it is asked for."""

from crawler_lib.logs import log, logging_at
from crawler_lib.storage.roots import open_store
from crawler_lib.storage.task_log import TaskLog
from crawler_lib.storage.workspace import Workspace
from tests.support.server import Answer
from tests.support.slots import assignments, fetch


def test_a_tasks_records_are_relayed_once(tmp_path, caplog):
    work = Workspace(open_store(tmp_path), 1)
    with TaskLog(work).recording():
        log.info("unheard")
    assert work.store.names("") == []

    with logging_at("info"):
        task_log = TaskLog(work)
    with task_log.recording():
        log.info("%s is 100%% parked", "a.test")
        log.debug("unheard")
    caplog.clear()
    task_log.relay()
    task_log.relay()
    assert caplog.messages == ["a.test is 100% parked"]


def test_a_parked_host_and_a_refusal_are_logged(web, caplog):
    failing, closed = web.site("failing"), web.site("closed")
    failing.fallback = Answer(status=503)
    closed.robots("User-agent: *\nDisallow: /")
    plan = [*assignments([failing.url()], failures=4), *assignments([closed.url("/a"), closed.url("/b")])]
    with logging_at("info"):
        fetch(plan)
    assert "failing.localhost is parked for 300 s, after 5 failures in a row (http_503)." in caplog.messages
    assert [line for line in caplog.messages if "robots_txt" in line] == [
        f"{closed.url('/a')} gets no request (robots_txt)."
    ]
