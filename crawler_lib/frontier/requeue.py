"""Which URLs a retry or a refresh queues again, as conditions on `frontier` that both engines can run."""

import difflib
import re

from crawler_lib.errors import InputError
from crawler_lib.frontier.inbox import Inbox, RefreshRequest, RetryRequest
from crawler_lib.records.vocabulary import Reason
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows
from crawler_lib.tables.sql import literal

# URLs that can be visited again. One that was never a page, or was never wanted, stays as it is.
REVISITABLE = (
    "status != 'queued' and coalesce(reason, '') != 'forgotten' "
    "and (status != 'skipped' or changed_at is not null or (kind != 'page' and fetched_at is not null))"
)


def retry_condition(request: RetryRequest) -> str:
    reason, host, media_types = request
    if reason is not None and reason not in list(Reason) and not re.fullmatch(r"http_\d{3}", reason):
        close = difflib.get_close_matches(reason, [str(known) for known in Reason], n=1)
        hint = f"Did you mean {close[0]}?" if close else "Reasons look like timeout or http_503."
        raise InputError(f"There is no reason {reason!r}. {hint}")
    ended_so = "status = 'failed'" if reason is None else f"status != 'queued' and reason = {literal(reason)}"
    if media_types:  # a row of format 1 does not say what it was
        ended_so += f" and (skipped_type is null or skipped_type in ({', '.join(map(literal, media_types))}))"
    return ended_so if host is None else f"{ended_so} and host = {literal(host)}"


def refresh_condition(request: RefreshRequest) -> str:
    keys = [f"key_hi in ({', '.join(str(int(key)) for key in request.keys)})"] if request.keys else []
    host = [f"host = {literal(request.host)}"] if request.host else []
    return " and ".join([REVISITABLE, *keys, *host])


def requeue(store: Store, request: RetryRequest | RefreshRequest) -> int:
    """Leave the request in the inbox if any URL matches it, and return how many do."""
    condition = retry_condition(request) if isinstance(request, RetryRequest) else refresh_condition(request)
    if count := int(rows(store, f"select count(*) as urls from $frontier where {condition}")[0]["urls"]):
        Inbox(store).add_request(request)
    return count
