"""Makes a crawl look older than it is, and kills its migration."""

import shutil
from contextlib import ExitStack, suppress
from unittest.mock import patch

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from deltalake.table import TableAlterer

from crawler_lib.crawl import Crawl
from crawler_lib.storage.roots import open_store
from crawler_lib.tables import catalog
from tests.support.crawls import table

DROPPED = {"frontier": "rank", "pages": "detail", "documents": "context", "rounds": "idle_rounds"}


class Killed(BaseException):
    pass


def without_columns(root):
    """As if the release that wrote it had lacked a table, two columns and two nested fields."""

    def without(fields, dropped):
        return [one.with_type(narrowed(one.type, dropped)) for one in fields if one.name != dropped]

    def narrowed(kind, dropped):
        if pa.types.is_list(kind):
            return pa.list_(kind.value_field.with_type(narrowed(kind.value_type, dropped)))
        return pa.struct(without(kind, dropped)) if pa.types.is_struct(kind) else kind

    shutil.rmtree(root / "mirrors")
    for name, dropped in DROPPED.items():
        schema = pa.schema(without(catalog.TABLES[name].schema, dropped))
        stored, metadata = table(root, name), DeltaTable(root / name).metadata()
        shutil.rmtree(root / name)
        options = {"partition_by": metadata.partition_columns, "configuration": metadata.configuration}
        write_deltalake(
            DeltaTable.create(root / name, schema, **options), pa.Table.from_pylist(stored, schema), mode="append"
        )


def killed_after_each_write(root):
    """Migrates the crawl with one write in each try, and returns the number of tries. It can be read between them."""

    def dying_after(owner, name):
        real = getattr(owner, name)

        def write(*arguments, **options):
            result = real(*arguments, **options)
            if "/lakecrawl-" in str(arguments[0]) or "-lease." in str(arguments):
                return result
            raise Killed

        return patch.object(owner, name, write)

    writes = ((type(open_store(root)), "publish"), (TableAlterer, "add_columns"), (DeltaTable, "create"))
    with ExitStack() as stack:
        for owner, name in writes:
            stack.enter_context(dying_after(owner, name))
        for tries in range(1, 50):
            with suppress(Killed):
                Crawl(root).migrate()
                return tries
            assert Crawl(root).status().pages > 0
    raise AssertionError("the migration makes no progress")
