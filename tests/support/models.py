"""A tiny fastText model, and a tokenizer that counts words."""

import json

import fasttext

from tests.support.pages import prose

WORD_COUNTER = {
    "version": "1.0",
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {"[UNK]": 0}, "unk_token": "[UNK]"},
}


def train_model(path):
    """Its label `good` is for the tests' prose, and `spam` for adverts."""
    lines = (
        f"__label__good {paragraph} harbour wall\n__label__spam buy cheap pills now\n"
        for paragraph in prose("model", 200)
    )
    path.with_suffix(".train").write_text("".join(lines))
    fasttext.train_supervised(str(path.with_suffix(".train")), dim=8, lr=1, thread=12, verbose=0).save_model(str(path))
    return path


def word_counter(path, **more):
    path.write_text(json.dumps(WORD_COUNTER | more))
    return path


def lengths(texts):
    return [len(text) for text in texts]
