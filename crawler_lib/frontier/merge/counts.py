"""Sums up a round's tally of changes into the counts that `status` and the `rounds` row show."""

from collections import Counter

from pyspark.sql import Row

from crawler_lib.records.vocabulary import Kind, Status
from crawler_lib.storage.steps import Changes

REVISITS, SKIPPED_PDFS = "revisits", "skipped_pdfs"  # counted beside the statuses of pages


def sum_up(kinds: list[Row], frontier_files: list[str], host_files: list[str], removal_files: list[str]) -> Changes:
    statuses, outcomes, rejected = Counter[str](), Counter[str](), Counter[str]()
    new_urls = shortened = 0
    for kind in kinds:
        count = kind["count"]
        if kind.rejected:
            rejected[kind.rejected] += count
            continue
        if kind.status != Status.DELETED:
            statuses[_counted_as(kind.kind, kind.status)] += count
        elif kind.reason:
            rejected[kind.reason] += count
        statuses[REVISITS] += kind.more_revisits * count * (kind.kind == Kind.PAGE)
        statuses[SKIPPED_PDFS] += kind.more_skipped_pdfs * count
        if kind.old_status:
            statuses[_counted_as(kind.old_kind, kind.old_status)] -= count
        else:
            new_urls += count
        if kind.shortened and kind.status in (Status.PARSED, Status.REDIRECTED):
            shortened += count
        if not kind.only_linked and (kind.old_status or kind.status != Status.QUEUED or kind.reason):
            name = kind.status if kind.kind == Kind.PAGE else f"{kind.kind}_{kind.status}"
            outcomes[f"{name}:{kind.reason}" if kind.reason else name] += count
    return Changes(
        frontier=frontier_files,
        hosts=host_files,
        removals=removal_files,
        new_urls=new_urls,
        shortened=shortened,
        statuses=statuses,
        outcomes=outcomes,
        rejected=rejected,
    )


def _counted_as(kind: str, status: str) -> str:
    if kind == Kind.IMAGE:
        return "images" if status == Status.PARSED else "other_images"
    return status if kind == Kind.PAGE else "listings"
