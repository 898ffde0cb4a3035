"""Runs the commands of docs/guide.md on sites of our own, and looks for the output that the page shows."""

import json
import re
import shlex

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from crawler_lib import Crawl
from crawler_lib.corpus.export.tokens import count_tokens, read_tokenizer
from crawler_lib.storage.roots import open_store
from tests.released.readings import exported_rows
from tests.support.crawls import PROJECT, cli
from tests.support.models import train_model
from tests.support.pages import frame, prose, text_about
from tests.support.pdfs import lines, pdf
from tests.support.server import Answer

GPT2 = "openai-community/gpt2"


def test_the_guide(web, tmp_path, monkeypatch, s3_root):
    docs, news = web.site("docs"), web.site("news")
    docs.page("/guide/", "/guide/tides", "/guide/print/tides", "/guide/report.pdf", "/blog/", about="guide")
    docs.page("/guide/tides", about="tides")
    sentences = re.findall(r"\S[^.]+\.", prose("report")[0])
    docs.routes["/guide/report.pdf"] = Answer(pdf(lines(sentences)), headers={"Content-Type": "application/pdf"})
    docs.page("/blog/", about="blog")
    news.page("/", "/advert", about="news")
    news.routes["/advert"] = Answer(frame(f"<p>{'Now buy cheap pills, buy cheap pills now. ' * 9}</p>"))
    guide = (PROJECT / "docs/guide.md").read_text()
    guide = guide.replace("https://docs.example.org", docs.origin).replace("https://news.example.net", news.origin)
    blocks = re.findall(r"```(\w+)\n(.*?)```", guide, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LAKECRAWL_NETWORK", "127.0.0.0/8")
    train_model(tmp_path / "model.bin")
    (tmp_path / "earlier.jsonl").write_text(json.dumps({"text": text_about("tides")}))
    (tmp_path / "test.jsonl").write_text(
        json.dumps({"question": "How many ferries leave the harbour on a day when the tide is high?"})
    )
    for kind, name in (("csv", "sites.csv"), ("python", "mine.py")):
        (tmp_path / name).write_text(dict(blocks)[kind])

    steps = "".join(text for kind, text in blocks if kind == "console").split("$ lakecrawl ")[1:]
    assert len(steps) == 5
    for command, *shown in map(str.splitlines, steps):
        status, output = cli(*shlex.split(command))
        assert status == 0 and set(shown) <= set(output.splitlines()), output

    reference = Tokenizer.from_file(hf_hub_download(GPT2, "tokenizer.json")).compile()
    rows = exported_rows(tmp_path / "corpus")
    assert [row["tokens"] for row in rows] == [len(reference.encode(row["text"])) for row in rows]
    assert {json.loads(row["metadata"]).get("licence") for row in rows} == {"CC BY", None}
    long = text_about("long") * 100
    assert count_tokens(read_tokenizer(GPT2), long) == len(reference.encode(long))
    assert count_tokens(read_tokenizer(GPT2), "<|endoftext|>") > 1

    # The same model on S3 is no change, and another label is.
    with (bucket := open_store(s3_root)).writing("model.bin") as draft:
        draft.write_bytes((tmp_path / "model.bin").read_bytes())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for label, count in (("good", 0), ("spam", 6)):
        assert Crawl("crawl").curate(score=f"quality={bucket.uri('model.bin')}#{label}").new_scores["quality"] == count
