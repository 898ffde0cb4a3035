import json
import random
import sys

from crawler_lib import extract_text
from crawler_lib.extract.html.main_text import train
from crawler_lib.extract.html.main_text.examples import read_folder
from crawler_lib.extract.html.main_text.scorer import load_scorer
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.extract.writers.plain import write_plain
from tests.support.pages import prose

WORDS = prose("structure")[0].split()


def labelled(number):
    """Here the labels want the box called `aside`, which the shipped scorer would drop."""
    chance = random.Random(number)
    wanted, unwanted = ([" ".join(chance.choices(WORDS, k=25)) + "." for _ in range(30)] for _ in range(2))
    boxes = [f"<div class={name}><p>{'<p>'.join(one)}</div>" for name, one in (("aside", wanted), ("story", unwanted))]
    return "".join(boxes[:: 1 if number % 2 else -1]), "\n".join(wanted)


def test_training_learns_what_the_labels_say(tmp_path, monkeypatch):
    for number in range(200):
        for end, content in zip(("html", "txt"), labelled(number), strict=True):
            (tmp_path / f"{number}.{end}").write_text(content)
    monkeypatch.setattr(sys, "argv", ["train", str(tmp_path), str(tmp_path / "weights.npz")])
    train.main()
    html, wanted = labelled(999)
    blocks = HtmlPage(html).main_blocks(load_scorer(tmp_path / "weights.npz"))
    assert write_plain(blocks) == wanted != extract_text(html)


def test_labels_from_a_text_without_spaces_and_from_snippets(tmp_path):
    html = "<p><a href=#a>港口</a><h2>港口</h2><p>渔民们傍晚回到港口修补渔网（图）<p>版权所有不得转载"
    for name in "ab":
        (tmp_path / f"{name}.html").write_text(html)
    (tmp_path / "a.txt").write_text("港口\n渔民们傍晚回到港口修补渔网")
    (tmp_path / "b.json").write_text(json.dumps({"with": ["傍晚回到"], "without": ["不得转载"]}))
    whole, snippets = read_folder(tmp_path)
    assert whole.is_main.tolist() == [False, True, True, False]
    assert (snippets.is_main[2:].tolist(), (snippets.weights > 0).tolist()) == (
        [True, False],
        [False, False, True, True],
    )
