from collections import Counter

from tests.support.crawls import cli, table, verdicts


def test_the_demo(tmp_path):
    status, output = cli("demo", tmp_path)
    assert (status, "Fresh water is densest" in output) == (0, True)
    assert "/ /" not in output and "mirror.localhost" not in output
    assert all(f"\n  http://{host}.localhost" in output for host in ("almanac", "kitchen", "workshop"))
    assert Counter(status for status, _ in verdicts(tmp_path).values()) == {
        "parsed": 14, "redirected": 2, "blocked": 2, "gone": 2, "skipped": 2,
    }  # fmt: skip
    texts = [row["text"] for row in table(tmp_path, "texts")]
    assert len(texts) == 10 and not any("Cookie settings" in text for text in texts)
