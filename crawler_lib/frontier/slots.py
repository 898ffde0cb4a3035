"""The slot of each domain. Those of the home cluster come first, and then each region's."""

from collections.abc import Mapping

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crawler_lib.settings.sections import Region
from crawler_lib.tables.columns import host_suffixes
from crawler_lib.web.addresses import AddressRule


def region_of_slots(home_slots: int, regions: Mapping[str, Region]) -> list[str | None]:
    return [None] * home_slots + [name for name, region in regions.items() for _ in range(region.slots)]


def with_slots(due: DataFrame, hosts: DataFrame, home_slots: int, regions: Mapping[str, Region]) -> DataFrame:
    def slot_among(first: int, count: int) -> Column:
        return first + F.pmod(F.xxhash64("domain"), F.lit(count))

    slot = slot_among(0, home_slots)
    owners = region_of_slots(home_slots, regions)
    if regions:
        due = due.join(_regions_of_domains(hosts.join(due, "domain", "left_semi"), regions), "domain", "left")
    for name, region in regions.items():
        slot = F.when(F.col("region") == name, slot_among(owners.index(name), region.slots)).otherwise(slot)
    return due.withColumn("slot", slot).drop("region")


def _regions_of_domains(hosts: DataFrame, regions: Mapping[str, Region]) -> DataFrame:
    """The region of each domain, by any of its hosts. A listed domain beats a suffix, and a suffix beats an address."""
    tests = [
        (name, F.arrays_overlap(host_suffixes(), F.lit(list(names))))
        for kind in ("domains", "suffixes")
        for name, region in regions.items()
        if (names := getattr(region, kind))
    ]
    tests += [(name, _has_address_in(region.networks)) for name, region in regions.items() if region.networks]
    claims = (
        F.when(test, F.struct(F.lit(n).alias("n"), F.lit(name).alias("name"))) for n, (name, test) in enumerate(tests)
    )
    return hosts.groupBy("domain").agg(F.min(F.coalesce(*claims))["name"].alias("region"))


def _has_address_in(networks: tuple[str, ...]) -> Column:
    rule = AddressRule(networks)
    return F.udf(lambda address: address is not None and rule.allows(address), "boolean")("address")
