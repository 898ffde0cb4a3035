"""Which jars Spark gets, and the archive of their classes."""

import hashlib
from importlib import metadata

import pytest

from crawler_lib import CrawlError
from crawler_lib.tables import class_archive
from crawler_lib.tables.jars import delta_artifacts, spark_jars
from crawler_lib.tables.java import find_java
from tests.support.server import closed_port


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


def test_jars_come_from_a_mirror_and_a_damaged_one_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("LAKECRAWL_MAVEN_MIRROR", f"http://127.0.0.1:{closed_port()}/")
    monkeypatch.delenv("LAKECRAWL_JARS", raising=False)
    with pytest.raises(CrawlError, match="could not be fetched from LAKECRAWL_MAVEN_MIRROR"):
        spark_jars()
    monkeypatch.setenv("LAKECRAWL_MAVEN_MIRROR", (tmp_path / "maven").as_uri())
    for group, name, version in delta_artifacts(metadata.version("delta-spark")):
        jar = tmp_path.joinpath("maven", *group.split("."), name, version, f"{name}-{version}.jar")
        jar.parent.mkdir(parents=True)
        jar.write_text(name)
        jar.with_suffix(".jar.sha1").write_text(hashlib.sha1(name.encode()).hexdigest())
    jar.write_text("cut")
    with pytest.raises(CrawlError, match="does not match its checksum"):
        spark_jars()
    jar.write_text(name)
    assert spark_jars()[-1].read_text() == name
