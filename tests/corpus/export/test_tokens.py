import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.corpus.export import tokens
from crawler_lib.corpus.export.tokens import count_tokens, read_tokenizer
from crawler_lib.errors import InputError
from tests.support.models import word_counter


def test_a_files_own_truncation_and_padding_are_off(tmp_path):
    truncation = {"max_length": 3, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
    padding = {"strategy": {"Fixed": 9}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "[UNK]"}
    word_counter(tmp_path / "tokenizer.json", truncation=truncation, padding=padding | {"pad_to_multiple_of": None})
    assert count_tokens(read_tokenizer(str(tmp_path)), "one two three four five") == 5
    assert count_tokens(read_tokenizer(str(tmp_path)), "quay wall " * 30_000) == 60_000


@given(st.text("ab \n", max_size=100))
def test_pieces_are_bounded_and_lose_nothing(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokens, "PIECE_CHARACTERS", 10)
        pieces = list(tokens._pieces(text))
    assert "".join(pieces) == text and max(map(len, pieces)) <= 10


def test_mistakes(tmp_path):
    (tmp_path / "bad.json").write_text("{}")
    for name, words in (("bad.json", "is not a tokenizer.json"), ("none.json", "Cannot read the tokenizer")):
        with pytest.raises(InputError, match=words):
            read_tokenizer(str(tmp_path / name))
