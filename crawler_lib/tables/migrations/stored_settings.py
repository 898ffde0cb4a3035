"""The part of every migration that stores a crawl's settings as `settings.upgrades` reads them."""

from crawler_lib.settings.upgrades import upgraded
from crawler_lib.storage.control import Control
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import workspaces


def upgrade_settings(store: Store) -> None:
    control = Control(store)
    control.pin_settings()
    for work in workspaces(store):  # an open round parses by the settings in its plan
        marker = store.get(work.key("plan.json"))
        if marker is None:
            continue
        stored = marker["result"]["settings"]
        marker["result"]["settings"] = upgraded(stored, control.format().format_version)
        if marker["result"]["settings"] != stored:
            store.put(work.key("plan.json"), marker)
