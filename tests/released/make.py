"""Writes the stored crawls of a release. Run it once, at the release's commit:

    python -m tests.released.make

`finished` has a recrawl, a rule, curation and ranks. `fetching` and `publishing` were killed in those steps of their
second round. `compacted` has buckets, seed metadata, an import, a score and patches. `expected.json` has what the
release itself read from `finished` and `compacted`.
"""

import contextlib
import json
import os
import random
import re
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading
from pathlib import Path

from crawler_lib import Crawl
from tests.released import sites
from tests.released.readings import all_readings, compacted_readings
from tests.support.crawls import wait_until
from tests.support.pages import page
from tests.support.server import Answer
from tests.support.warcs import response


def make_finished(web, root):
    crawl = Crawl(root)
    crawl.run(web.sites["www.home.localhost"].url(), rules=[sites.RULE], **sites.SETTINGS)
    crawl.curate()
    crawl.rank()
    sites.edit(web)
    crawl.refresh()
    crawl.run(recrawl_days=3_000, daily_share=0, realtime_share=0)
    crawl.curate()


def make_compacted(web, root):
    crawl, home = Crawl(root), web.sites["www.home.localhost"]
    Path("seeds.csv").write_text(f"url,licence\n{home.url()},CC BY\n")
    script = f"<script>'{random.Random(0).randbytes(2_000).hex()}'</script>"
    Path("old.warc").write_bytes(response(home.url("/edited"), page("first", head=script)))
    crawl.import_warc("old.warc", buckets_from_urls=1, **sites.SETTINGS)
    crawl.run(seeds="seeds.csv", exclude="*/german")
    home.routes["/edited"] = Answer(page("second", head=script))
    crawl.refresh(home.url("/edited"))
    crawl.run()
    assert crawl.compact().versions == 1
    Path("mine.py").write_text("def length(texts):\n    return [len(text) for text in texts]\n")
    crawl.curate(score="length=mine:length")


def run_until_killed(root, seed):
    """In a process group of its own."""

    def is_midway():
        if root.name == "fetching":
            return any(root.glob("_work/2/outcomes/*.parquet"))
        return (root / "texts/_delta_log" / f"{2:020}.json").exists()

    def kill_midway():
        wait_until(is_midway)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=kill_midway).start()
    Crawl(root).run(seed, **sites.SETTINGS | {"delay_s": 0.3 if root.name == "fetching" else 0.02})


def leave_the_machine_out(folder):
    for path in [*folder.rglob("*-lease.*"), *folder.rglob(".*.crc")]:
        path.unlink()
    for path in folder.rglob("public_suffix_list.dat"):  # no test site needs the real list
        path.write_text("com\nco.uk\n")
    for path in folder.rglob("_delta_log/*.json"):
        path.write_text(re.sub(r'file://[^"]*?(/\w+/?")', r"file:///crawl\1", path.read_text()))


def main():
    with sites.serving() as web, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "crawls")
        for name in ("fetching", "publishing"):
            command = [sys.executable, "-m", __spec__.name, folder / name, web.sites["cover.localhost"].url()]
            subprocess.run(command, start_new_session=True, check=False)
        make_finished(web, folder / "finished")
        expected = all_readings(folder / "finished", Path(scratch, "out"))
        with contextlib.chdir(scratch):
            make_compacted(web, folder / "compacted")
        expected["compacted"] = compacted_readings(folder / "compacted")
        (folder / "expected.json").write_text(json.dumps(expected))
        leave_the_machine_out(folder)
        version = json.loads((folder / "finished/_control/format.json").read_text())["format_version"]
        with tarfile.open(Path(__file__).with_name(f"format-{version}.tar.xz"), "w:xz") as archive:
            archive.add(folder, ".", filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False))


if __name__ == "__main__":
    run_until_killed(Path(sys.argv[1]), sys.argv[2]) if sys.argv[1:] else main()
