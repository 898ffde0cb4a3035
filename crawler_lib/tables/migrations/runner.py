"""Finds the migrations that a crawl needs, and runs them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from crawler_lib.errors import InputError
from crawler_lib.storage.control import Control, Format
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog
from crawler_lib.tables.jobs import holding_all_leases
from crawler_lib.tables.migrations import format_2, format_3
from crawler_lib.tables.queries import data_files

AUTOMATIC_REWRITE_BYTES = 256 << 20


class Migration(NamedTuple):
    """A step to the next format. New tables and columns need none, since they are added before any step runs."""

    to_format: int
    run: Callable[[Store, Callable[[str], None]], None] | None = None
    rewrites: tuple[str, ...] = ()  # tables whose rows it writes anew


MIGRATIONS = (Migration(2, format_2.migrate), Migration(3, format_3.migrate))


@dataclass(frozen=True)
class Migrated:
    from_format: int
    to_format: int


def is_current(store: Store) -> bool:
    stored = Control(store).format()
    return not _pending(stored) and stored.columns == catalog.columns_digest()


def migrate(store: Store, on_progress: Callable[[str], None], *, asked_for: bool = False) -> Migrated:
    """Create a new crawl's tables, or bring an older crawl up to date. The caller holds the crawl's lease.

    A step that rewrites large tables runs only if the user `asked_for` the migration.
    """
    control = Control(store)
    stored = first = control.format()
    if is_current(store):
        return Migrated(first.format_version, first.format_version)
    if not asked_for:
        _refuse_long_rewrites(store, stored)
    with holding_all_leases(store):
        catalog.create_missing(store)
        catalog.add_missing_columns(store)
        for migration in _pending(stored):
            on_progress(f"Migrating from format {stored.format_version} to {migration.to_format}.")
            if migration.run:
                migration.run(store, on_progress)
            stored = stored._replace(format_version=migration.to_format)
            control.save_format(stored)
        control.save_format(stored._replace(columns=catalog.columns_digest()))
    return Migrated(first.format_version, stored.format_version)


def _pending(stored: Format) -> list[Migration]:
    return [migration for migration in MIGRATIONS if migration.to_format > stored.format_version]


def _refuse_long_rewrites(store: Store, stored: Format) -> None:
    tables = sorted(
        {name for migration in _pending(stored) for name in migration.rewrites if catalog.exists(store, name)}
    )
    size = sum(file.size for name in tables for file in data_files(store, name))
    if size > AUTOMATIC_REWRITE_BYTES:
        raise InputError(
            f"The crawl at {store} has format {stored.format_version}, and its migration rewrites {size / 1e9:.1f} GB "
            f"in {', '.join(tables)}. Run `lakecrawl migrate` on it first. That can be stopped and run again."
        )
