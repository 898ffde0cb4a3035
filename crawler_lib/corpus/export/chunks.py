"""Cuts a text into chunks: by its headings, then by its blocks, and inside a block only if that cannot fit."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from semantic_text_splitter import MarkdownSplitter

from crawler_lib.corpus.export.tokens import count_tokens
from crawler_lib.corpus.labels.lines import LineKind, lines_of, unmarked, unmarked_lines
from crawler_lib.corpus.labels.words import count_words


def chunk_rows(row: dict[str, Any], tokenizer: str, most_tokens: int) -> Iterator[dict[str, Any]]:
    """A page's row as one for each chunk. Its `headings` are those that its first words stand under."""
    text = row["text"]
    if row["tokens"] <= most_tokens:
        chunks = [(0, text)]
    else:
        chunks = MarkdownSplitter.from_callback(partial(count_tokens, tokenizer), most_tokens).chunk_indices(text)
    lines = lines_of(text)
    line = next(lines, None)
    line_start = 0
    headings: dict[int, str] = {}  # by level
    for number, (start, chunk) in enumerate(chunks):
        while line and line_start < start + len(chunk):
            if line.kind == LineKind.HEADING:
                level = line.raw[len(line.indent) :].index(" ")
                headings = {above: words for above, words in headings.items() if above < level}
                headings[level] = unmarked_lines([line])
            elif line.kind != LineKind.BLANK and line_start + len(line.raw) > start:
                break
            line_start += len(line.raw) + 1
            line = next(lines, None)
        own = {"id": f"{row['id']}-{number}", "text": chunk, "chunk": number, "headings": list(headings.values())}
        yield row | own | {"words": count_words(unmarked(chunk)), "tokens": count_tokens(tokenizer, chunk)}
