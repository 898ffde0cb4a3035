"""From format 1 to 2: pins the Public Suffix List, so that a newer one cannot move a host to another domain."""

from collections.abc import Callable

from crawler_lib.storage.control import Control
from crawler_lib.storage.store import Store
from crawler_lib.web.domains import installed_suffix_list


def migrate(store: Store, on_progress: Callable[[str], None]) -> None:
    on_progress("Pinning the Public Suffix List.")
    Control(store).pin_suffix_list(installed_suffix_list())
