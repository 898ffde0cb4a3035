"""Estimates how often a page changes, from the visits that compared it with its copy."""

import math

from crawler_lib.records.rows import FrontierRow

DAY_S = 86_400.0
MEMORY = 0.95  # what is left of the earlier visits' weight after a day, or after one visit if that takes longer
WHOLE_CHANGE = 0.25  # of a text's sentences; less counts in proportion
LEAST_WEIGHT = 0.1


def note_visit(row: FrontierRow, change: float | None) -> None:
    """Take the row's last request into its history, unless it is there already. `change` is the share that changed.

    A visit sees one change however many there were. So the rate comes from the share of visits that saw none, which
    for changes at random times is exp(-rate * interval).
    """
    if row.fetched_at is None or row.checked_at is None or row.fetched_at <= row.checked_at:
        return
    days = (row.fetched_at - row.checked_at) / DAY_S
    memory = MEMORY ** min(days, 1.0)
    weight = min(max(change / WHOLE_CHANGE, LEAST_WEIGHT), 1.0) if change else 0.0
    checks = row.checks = memory * (row.checks or 0.0) + 1.0
    changes = row.changes = memory * (row.changes or 0.0) + weight
    watched_days = row.watched_days = memory * (row.watched_days or 0.0) + days
    row.change_rate = -math.log(1 - (changes + 0.5) / (checks + 1)) * (checks + 1) / (watched_days + 1)
    row.checked_at = row.fetched_at
    if change:
        row.changed_at = row.fetched_at
