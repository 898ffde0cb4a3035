"""From format 1 to 2.

It pins the Public Suffix List, so that a newer one cannot move a host to another domain, and keeps the text plain.
It also leaves the cleaning of the tables' logs and old files to upkeep.
"""

from collections.abc import Callable

from crawler_lib.storage.control import Control
from crawler_lib.storage.store import Store
from crawler_lib.tables.catalog import KEEP_LOG, KEEP_TOMBSTONES, ROUND_TABLES, TABLES, open_delta
from crawler_lib.tables.migrations.stored_settings import upgrade_settings
from crawler_lib.web.domains import installed_suffix_list


def migrate(store: Store, on_progress: Callable[[str], None]) -> None:
    on_progress("Pinning the Public Suffix List.")
    control = Control(store)
    control.pin_suffix_list(installed_suffix_list())
    upgrade_settings(store)
    for name in TABLES:
        wanted = KEEP_TOMBSTONES | (KEEP_LOG if name in ROUND_TABLES else {})
        if not wanted.items() <= (table := open_delta(store, name)).metadata().configuration.items():
            table.alter.set_table_properties(wanted)
