"""What follows from the declarations of tables, jobs and facts."""

import pytest

from crawler_lib.cli.main import build_parser
from crawler_lib.corpus.export.filters import FILTERS
from crawler_lib.corpus.export.text_files import file_schema
from crawler_lib.records.curation import FILTER_COLUMNS
from crawler_lib.records.facts import FACTS
from crawler_lib.settings.export import ExportOptions
from crawler_lib.tables.catalog import TABLES
from crawler_lib.tables.declarations import HOLDS_NOTHING
from crawler_lib.tables.jobs import JOBS


@pytest.mark.parametrize("name", TABLES)
def test_a_table_with_a_url_a_host_or_a_text_says_how_it_is_erased(name):
    table = TABLES[name]
    personal = {"url", "host", "text", "title"} & set(table.schema.names)
    assert not (personal and table.holds is HOLDS_NOTHING)
    named = (*table.holds.urls, *table.holds.hosts, *table.holds.scrubbed)
    assert {column.partition(".")[0] for column in named} <= set(table.schema.names)
    assert not table.holds.text or table.schema.names[0] == ("id" if name == "corpus" else "text_hash")


def test_each_job_has_a_command_and_a_lease_of_its_own():
    assert [build_parser().parse_args([job.name, "ROOT"]).root for job in JOBS] == ["ROOT"] * len(JOBS)
    assert len({job.lease for job in JOBS}) == len(JOBS)


def test_facts_and_filters_reach_the_export():
    for columns in (TABLES["documents"].schema.names, file_schema([], [], False).names, FILTER_COLUMNS):
        assert set(FACTS) <= set(columns)
    assert {one.option for one in FILTERS} <= ExportOptions.model_fields.keys()
