"""The routes of the operator API."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial, wraps
from typing import Annotated, Any, ParamSpec, TypeVar

import anyio
from fastapi import APIRouter, HTTPException, Path
from fastapi.responses import HTMLResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST

from crawler_lib.api import models
from crawler_lib.api.crawl_directory import CrawlDirectory
from crawler_lib.api.metrics import render_metrics
from crawler_lib.errors import CrawlError, DamagedError, InputError
from crawler_lib.reports.status import CrawlStatus

P = ParamSpec("P")
T = TypeVar("T")
READING_THREADS = 4
CrawlId = Annotated[str, Path(alias="crawlId")]
_CRAWL = "/api/v1/crawls/{crawlId}"


def routes_for(crawls: CrawlDirectory) -> APIRouter:
    router = APIRouter(responses={"4XX": {"model": models.Problem}, "5XX": {"model": models.Problem}})
    readers = anyio.CapacityLimiter(READING_THREADS)

    def standing(crawl_id: str, status: CrawlStatus | None = None) -> dict[str, Any]:
        state = (status or crawls.crawl(crawl_id).status()).state
        return {"crawl_id": crawl_id, "status": crawls.shown_state(crawl_id, state)}

    def statuses() -> tuple[dict[str, CrawlStatus], dict[str, str]]:
        """The status of each crawl that can be read, and why each of the others cannot."""
        found, unreadable = {}, {}
        for crawl_id in crawls.ids():
            try:
                found[crawl_id] = crawls.crawl(crawl_id).status()
            except (InputError, DamagedError) as error:
                unreadable[crawl_id] = str(error)
        return found, unreadable

    def reading(route: Callable[P, T]) -> Callable[P, Awaitable[T]]:
        """Run a route on the few threads for reading, so that no `pause` waits behind a queue of readers."""

        @wraps(route)
        async def limited(*arguments: P.args, **options: P.kwargs) -> T:
            return await anyio.to_thread.run_sync(partial(route, *arguments, **options), limiter=readers)

        return limited

    @router.post("/api/v1/crawls", status_code=201)
    def start_a_crawl(wanted: models.NewCrawl) -> models.Summary:
        crawl_id = crawls.create(wanted)
        return models.Summary(crawl_id=crawl_id, status="running", created_at=crawls.created_at(crawl_id))

    @router.get("/api/v1/crawls")
    @reading
    def list_crawls() -> models.Listing:
        found, unreadable = statuses()
        return models.Listing(
            crawls=[
                models.Summary(**standing(crawl_id, status), created_at=crawls.created_at(crawl_id))
                for crawl_id, status in found.items()
            ],
            unreadable=[models.Unreadable(crawl_id=crawl_id, detail=why) for crawl_id, why in unreadable.items()],
        )

    @router.get(f"{_CRAWL}/status")
    @reading
    def read_status(crawl_id: CrawlId) -> models.Report:
        status = crawls.crawl(crawl_id).status()
        stats = models.Stats(
            urls_queued=status.urls["queued"],
            urls_fetched=status.pages,
            urls_parsed=status.urls["parsed"],
            urls_failed=status.urls["failed"],
            textStoredGB=status.text_bytes / 1e9,
        )
        throughput = models.Throughput(
            current_pages_per_second=status.pages_per_s, average_pages_per_second=status.average_pages_per_s
        )
        return models.Report(**standing(crawl_id, status), stats=stats, throughput=throughput)

    @router.post(f"{_CRAWL}/pause")
    def pause(crawl_id: CrawlId) -> models.Standing:
        """Pauses the crawl. Requests stop within five seconds."""
        crawls.crawl(crawl_id).pause()
        return models.Standing(**standing(crawl_id))

    @router.post(f"{_CRAWL}/resume")
    def resume(crawl_id: CrawlId) -> models.Standing:
        """Lifts the pause, and starts a driver. It is also the way to go on with a crawl that has stopped."""
        crawls.crawl(crawl_id).resume()
        crawls.start(crawl_id)
        return models.Standing(**standing(crawl_id))

    @router.post(f"{_CRAWL}/seeds")
    def add_seeds(crawl_id: CrawlId, seeds: models.Seeds) -> models.Added:
        """Adds seeds, and starts a driver unless the crawl is paused."""
        added = crawls.crawl(crawl_id).seed(seeds.whole_urls()).added
        crawls.start(crawl_id)
        return models.Added(**standing(crawl_id), added=added)

    @router.get(f"{_CRAWL}/report", response_class=HTMLResponse)
    @reading
    def read_report(crawl_id: CrawlId) -> str:
        return crawls.crawl(crawl_id).report()

    @router.post(f"{_CRAWL}/exports", status_code=201)
    def start_an_export(crawl_id: CrawlId, wanted: models.NewExport) -> models.Export:
        """Curates the crawl, and writes its corpus to a new folder under BASE."""
        if not crawls.crawl(crawl_id).status().rounds:
            raise HTTPException(409, "The crawl has not finished a round yet.")
        return crawls.exports.start(crawl_id, wanted)

    @router.get(f"{_CRAWL}/exports/{{exportId}}")
    @reading
    def read_export(crawl_id: CrawlId, export_id: Annotated[str, Path(alias="exportId")]) -> models.Export:
        crawls.crawl(crawl_id)
        return crawls.exports.state(crawl_id, export_id)

    @router.get("/health")
    def read_health() -> dict[str, str]:
        """Answers 200 while the server runs and its store answers. It needs no token."""
        try:
            crawls.check_health()
        except CrawlError:
            raise HTTPException(503, "The store does not answer.") from None
        return {"status": "ok"}

    @router.get("/metrics", response_class=Response)
    @reading
    def read_metrics() -> Response:
        """The metrics of all crawls, in Prometheus's text format."""
        found, unreadable = statuses()
        shown = {name: replace(one, state=crawls.shown_state(name, one.state)) for name, one in found.items()}
        return Response(render_metrics(shown, unreadable), media_type=CONTENT_TYPE_LATEST)

    return router
