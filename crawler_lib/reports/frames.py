"""Tables and views as Spark DataFrames."""

from pyspark.sql import DataFrame

from crawler_lib.reports.views import STORED, query_for
from crawler_lib.storage.store import Store
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.published import published
from crawler_lib.tables.session import get_session
from crawler_lib.tables.sql import tables_in


def open_table(store: Store, name: str, since: int | None, until: int | None) -> DataFrame:
    """A table as it is, or a view of the last finished round."""
    query = query_for(store, name, since, until)
    versions = {} if name in STORED else published(store).versions
    lake = Lake(get_session(store, only_to_read=True), store)
    if name in STORED:
        return lake.table(name)
    return lake.query(query, **{one: lake.table(one, versions.get(one)) for one in tables_in(query)})
