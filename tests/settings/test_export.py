import pytest

from crawler_lib.errors import InputError
from crawler_lib.settings.export import export_options


def test_single_quality_rules_can_be_added_and_left_out():
    rules = export_options({"quality": "fineweb,-fineweb_list,-fineweb_short_lines,gopher_hashes"}).rules
    assert rules == ("fineweb_line_punctuation", "fineweb_repeated_line_characters", "gopher_hashes")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quality": "gopher,-few_letters"}, "gopher_few_letters"),
        ({"quality": "-fineweb_list"}, "name a set first"),
        ({"prefer": "^docs"}, "example.org/docs/"),
        ({"drop_repeated": True, "format": "warc"}, "export jsonl or parquet"),
    ],
)
def test_a_mistake_names_the_fix(options, message):
    with pytest.raises(InputError, match=message):
        export_options(options)
