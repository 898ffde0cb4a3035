"""Records as DataFrames."""

from contextlib import contextmanager

from crawler_lib.records.arrow import to_table
from crawler_lib.tables.lake import FOR_TINY_QUERIES
from crawler_lib.tables.session import get_session


def frame_of(record, rows):
    return get_session().createDataFrame(to_table(record, rows))


@contextmanager
def tiny_queries():
    conf = get_session().conf
    before = {name: conf.get(name) for name in FOR_TINY_QUERIES}
    for name, value in FOR_TINY_QUERIES.items():
        conf.set(name, value)
    try:
        yield
    finally:
        for name, value in before.items():
            conf.set(name, value)
