"""The compiled reader gives what its source gives, and never runs after an edit."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from crawler_lib.extract import compiled
from tests.support.crawls import PROJECT

READ_ALL = """
import json, sys
from crawler_lib.extract.document import read_page
from crawler_lib.extract.html.reading import walk
from crawler_lib.records.rows import Header, Page
from crawler_lib.settings.model import Settings
from tests.support.pages import frame, page
from tests.support.soup import soup

bodies = [frame(case["html"], "/a") for case in json.load(open("tests/data/markup.json"))]
bodies += [page(f"subject {number}", "/a", "/b") for number in range(20)] + [soup(seed).encode() for seed in range(400)]
print(walk.__file__)
for number, body in enumerate(bodies):
    row = Page("http://a.test/", "a.test", "page", 0, 0, 1, 2, headers=[Header("content-type", "text/html")], body=body)
    print(ascii(read_page(row, Settings(keep_links=number % 3 == 0, text_format=["markdown", "plain"][number % 2]))))
"""
needs_compiler = pytest.mark.skipif(not shutil.which("cc") or compiled.FROM_SOURCE in os.environ, reason="no compiler")


def output_of(program, folder=PROJECT, **variables):
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


@needs_compiler
def test_both_forms_give_the_same_documents():
    fast_file, *fast = output_of(READ_ALL).stdout.splitlines()
    slow_file, *slow = output_of(READ_ALL, **{compiled.FROM_SOURCE: "1"}).stdout.splitlines()
    assert fast_file.endswith(".so"), "run `make install`"
    assert slow_file.endswith(".py")
    assert len(fast) == 420 + len(json.loads((PROJECT / "tests/data/markup.json").read_text()))
    assert fast == slow


@needs_compiler
def test_an_edit_runs_at_once_and_is_said_to_be_slower(tmp_path):
    shutil.copytree(PROJECT / "crawler_lib", tmp_path / "crawler_lib")
    source = tmp_path / "crawler_lib/extract/writers/markdown.py"
    source.write_text(source.read_text().replace('"#" * block.level', '"=" * block.level'))
    program = """
from crawler_lib import extract_text
from crawler_lib.cli import main
from crawler_lib.extract.compiled import warn_if_slow
import argparse
parser = argparse.ArgumentParser()
parser.set_defaults(verbose=False, function=lambda given: (warn_if_slow(), warn_if_slow()))
main._execute(lambda: parser, [])  # as in a command, which prints only some loggers
print(extract_text("<h1>Tides</h1>", "markdown"))
"""
    done = output_of(program, tmp_path)
    assert (done.stdout, done.stderr.count("has changed since it was compiled")) == ("= Tides\n", 1)
