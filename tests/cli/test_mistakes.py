"""Each mistake gets one clear message, with no traceback."""

import pytest

from crawler_lib.storage import lease
from crawler_lib.storage.roots import open_store
from tests.support.crawls import cli, start
from tests.support.server import closed_port

LOCAL = ("http://a.localhost/", "--network", "127.0.0.0/8")


def refusal(*arguments, status=2):
    code, output = cli(*arguments)
    assert (code, output.count("lakecrawl: ")) == (status, 1), output
    return output


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run"], "give a URL or --seeds FILE"),
        (["run", "https://example.test/"], "needs --contact"),
        (["run", *LOCAL, "--set", "scop=web"], "Did you mean scope?"),
        (["run", *LOCAL, "--set", "rounds=1"], "not a setting"),
        (["run", *LOCAL, "--config", "nowhere.toml"], "Cannot read the settings file"),
        (["run", *LOCAL, "--set", "ca_file=nowhere.pem"], "PEM certificates"),
        (["run", *LOCAL, "--seeds", "nowhere.txt"], "Cannot read nowhere.txt"),
        (["run", *LOCAL, "--set", "block_file=nowhere.txt"], "nowhere.txt"),
        (["run", "not a url", "--network", "127.0.0.0/8"], "no usable seed"),
        (["run", __file__, "--network", "127.0.0.0/8"], "give it as --seeds"),
        (["status"], "There is no crawl"),
        (["export", "out"], "There is no crawl"),
    ],
)
def test_arguments(tmp_path, arguments, words):
    assert words in refusal(arguments[0], tmp_path / "crawl", *arguments[1:])


def test_a_root_that_holds_something_else_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    assert "such as thesis.tex" in refusal("run", tmp_path, *LOCAL)
    assert "is a file" in refusal("run", tmp_path / "thesis.tex", *LOCAL)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_crawl_that_is_already_running(tmp_path):
    cli("seed", tmp_path, "a.localhost")
    with lease.hold(open_store(tmp_path)):
        assert "already running" in refusal("run", tmp_path, *LOCAL, status=3)


def test_a_missing_or_wrong_java_and_jars_that_cannot_be_had(tmp_path, monkeypatch):
    def message(*arguments, **environment):
        with monkeypatch.context() as changed:
            changed.delenv("LAKECRAWL_JARS", raising=False)
            for name, value in environment.items():
                changed.setenv(name, str(value))
            process = start(*arguments)
        output = process.communicate(timeout=120)[0]
        assert (process.returncode, "Traceback" in output) == (1, False), output
        return output

    assert "has no bin/java" in message("run", tmp_path / "crawl", *LOCAL, JAVA_HOME=tmp_path)
    (java := tmp_path / "bin" / "java").parent.mkdir()
    java.write_text("#!/bin/sh\necho 'openjdk version \"1.8.0_392\"' >&2")
    java.chmod(0o755)
    assert "is Java 8, and Spark 4.1 needs Java 17" in message("run", tmp_path / "crawl", JAVA_HOME=tmp_path)
    mirror = f"http://127.0.0.1:{closed_port()}/"
    assert "could not be fetched" in message("jars", XDG_CACHE_HOME=tmp_path, LAKECRAWL_MAVEN_MIRROR=mirror)
    assert "lacks delta-spark" in message("jars", LAKECRAWL_JARS=tmp_path)
