"""Which jars Spark gets, and the archive of their classes."""

import pytest

from crawler_lib import CrawlError
from crawler_lib.tables import class_archive
from crawler_lib.tables.jars import delta_artifacts, find_java


@pytest.mark.parametrize(("delta", "unity"), [("4.2.0", "0.4.1"), ("4.4.1", "0.6.0")])
def test_the_jars_follow_the_installed_delta(delta, unity):
    versions = {(group, version) for group, _, version in delta_artifacts(delta)}
    assert versions == {("io.delta", delta), ("io.unitycatalog", unity)}


def test_an_unknown_delta_is_refused_with_the_range_to_install():
    with pytest.raises(CrawlError, match=r"delta-spark>=4\.2,<4\.5"):
        delta_artifacts("5.0.0")


def test_an_archive_serves_only_the_jars_that_it_was_made_with(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    java, jars = find_java(), [tmp_path / "delta.jar"]
    assert class_archive.archive_options(java, jars) == ""
    (path := class_archive._archive_path(java, jars)).parent.mkdir()
    path.touch()
    assert str(path) in class_archive.archive_options(java, jars)
    assert class_archive.archive_options(java, [*jars, tmp_path / "s3.jar"]) == ""
