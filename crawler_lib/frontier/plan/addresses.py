"""Looks up the addresses of a plan's new hosts, so that the slots can share each address's rate by who has hosts there.

A slot that meets an address unawares has to assume that every other slot does too.
"""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.fetcher.http.messages import FetchError
from crawler_lib.fetcher.http.resolver import MAX_LOOKUPS, shared_resolver
from crawler_lib.settings.model import Settings
from crawler_lib.web.addresses import AddressRule

LOOKUP_S = 10.0  # for all of a task's hosts. The others are looked up by their slots.


def is_worth_looking_up(slots: int, settings: Settings) -> bool:
    """Whether a slot's share of an unknown address is less than even one host may have."""
    return slots > settings.shared_requests_per_s * max(settings.delay_s, 1.0)


def with_found_addresses(chosen: DataFrame, home_slots: int, settings: Settings) -> DataFrame:
    """Fill in `found_address`. A region's hosts are left out, since its name servers may give other answers."""
    is_new = F.col("address").isNull() & F.col("refusal").isNull() & (F.col("slot") < home_slots)
    new = chosen.where(is_new).select("host", "place")
    count = new.count()
    if not count:
        return chosen
    new = new.repartition(min(count // (2 * MAX_LOOKUPS) + 1, home_slots)).sortWithinPartitions("place")
    found = new.mapInArrow(partial(look_up, settings), "host string, found_address string").localCheckpoint()
    return chosen.drop("found_address").join(found, "host", "left")


def look_up(settings: Settings, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    resolver = shared_resolver(settings.name_servers)
    rule = AddressRule(settings.network)
    hosts = [host for batch in batches for host in batch["host"].to_pylist()]
    deadline = time.monotonic() + LOOKUP_S

    def address_of(host: str) -> str | None:
        with suppress(FetchError):
            left_s = deadline - time.monotonic()
            if left_s > 0:
                return next(filter(rule.allows, resolver.addresses(host, left_s)), None)
        return None

    with ThreadPoolExecutor(MAX_LOOKUPS) as pool:
        addresses = list(pool.map(address_of, hosts))
    yield pa.record_batch({"host": pa.array(hosts, pa.string()), "found_address": pa.array(addresses, pa.string())})
