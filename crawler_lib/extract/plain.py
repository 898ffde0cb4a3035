"""Reads a text file. Prose that was wrapped becomes paragraphs, and what is laid out with spaces keeps its lines."""

import itertools
import re
import textwrap
import unicodedata
from collections.abc import Iterator

from crawler_lib.decoding import decode_page
from crawler_lib.extract.blocks import Block, BlockKind, Container
from crawler_lib.extract.content import Content
from crawler_lib.extract.html.text import MAX_TITLE_CHARACTERS
from crawler_lib.extract.lines import BULLET, NUMBERED, LineJoiner
from crawler_lib.extract.parsers import Parser
from crawler_lib.extract.text_links import as_links, urls_in
from crawler_lib.extract.writers.markdown import write_markdown
from crawler_lib.extract.writers.plain import write_plain
from crawler_lib.records.rows import Page
from crawler_lib.settings.model import Settings

VERSION = "2"
WRAPPED_WIDTHS = range(45, 141)
MOST_SAMPLED = 500  # lines
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ufeff\ufffe\uffff]")
_UNDERLINE = re.compile(r"([=~*#^+-])\1{2,}")
_LAID_OUT = re.compile(r"\S(?: {3,}|\t)\S|[{};]$|^\s*(?:\$|>>>) |[|+][-=]{3}|\s[=|]\s")


# A line of a program or of settings, such as `def tide():`, `depth: 4` or `[harbour]`
_OF_CODE = re.compile(
    r"""\s*(?:- )?["']?[a-z_][\w.-]*["']?:(?: .*)?$|\s*(?:def|class|if|for|while|else|elif|try|with)\b.*:$"""
    r"|\s*\[[\w. -]+\]$"
    r"|\s*(?:import|from|return|#include|#define) \S|\s*[\w.]+\(.*\)$|\s*[\w.]+=\S|\s*</?\w.*>$|\s*[}\])],?$"
)


def read_plain(page: Page, body: bytes, settings: Settings) -> Content:
    content, parser = _decoded(page, body, settings), Parser.of_settings("text", settings.text_format)
    if text := content.text:
        joiner = LineJoiner(text)
        if _is_data(text.split("\n", MOST_SAMPLED)[:MOST_SAMPLED]):
            blocks = [Block(BlockKind.CODE, text)]
        else:
            blocks = _joined_code(re.split(r"\n{2,}", text), joiner)
        content.text = (write_markdown if parser.markdown else write_plain)(blocks) or None
        content.title = next((one.text[:MAX_TITLE_CHARACTERS] for one in blocks[:1] if one.level), None)
    content.headline = content.title
    content.parser = parser.name(VERSION)
    return content


def read_markdown(page: Page, body: bytes, settings: Settings) -> Content:
    """Markdown is kept as it is written, whatever `text_format` says."""
    content = _decoded(page, body, settings)
    heading = re.match("# +(.+)", content.text or "")
    content.title = content.headline = heading[1][:MAX_TITLE_CHARACTERS] if heading else None
    content.parser = Parser("text", markdown=True).name(VERSION)
    return content


def _decoded(page: Page, body: bytes, settings: Settings) -> Content:
    text, charset = decode_page(body, page.content_type, page.url)
    lines = (_CONTROLS.sub("", line).rstrip() for line in unicodedata.normalize("NFC", text).splitlines())
    content = Content(text="\n".join(lines).strip("\n") or None, charset=charset)
    content.links, content.links_dropped = as_links(urls_in(text), page.url, settings.max_links_per_page)
    content.kept_share = 1.0 if content.text else None
    return content


def _is_data(lines: list[str]) -> bool:
    """Whether lines are those of a program, of settings, or rows of values, in which every space and break counts."""
    lines = [line for line in lines if line.strip() and not line.lstrip().startswith(("# ", "//"))]
    if len(lines) < 2:
        return False
    for separator in ",;\t":
        counts = {re.sub(r'"[^"]*"', "", line).count(separator) for line in lines}
        is_tight = separator == "\t" or sum(f"{separator} " in line for line in lines) < len(lines) / 2
        if len(counts) == 1 and 0 not in counts and (is_tight or min(counts) > 1 < len(lines) - 1):
            return True
    return 2 * sum(bool(_OF_CODE.match(line[:300]) or line.endswith(("{", "};", ");"))) for line in lines) > len(lines)


def _joined_code(chunks: list[str], joiner: LineJoiner) -> list[Block]:
    """Code goes on past a blank line, and is moved to the left as a whole."""
    blocks: list[Block] = []
    for is_code, run in itertools.groupby(
        (block for chunk in chunks for block in _blocks(chunk.split("\n"), joiner)),
        lambda one: one.kind == BlockKind.CODE,
    ):
        if is_code:
            blocks.append(Block(BlockKind.CODE, textwrap.dedent("\n\n".join(block.text for block in run))))
        else:
            blocks += run
    return blocks


def _blocks(lines: list[str], joiner: LineJoiner) -> Iterator[Block]:
    """The blocks of the lines between two blank ones."""
    lines = lines[bool(_UNDERLINE.fullmatch(lines[0].strip())) :]
    if len(lines) > 1 and (underline := _UNDERLINE.fullmatch(lines[1].strip())):
        yield Block(BlockKind.HEADING, " ".join(lines[0].split()), level=1 if underline[1] in "=#*" else 2)
        lines = lines[2:]
    if not lines:
        return
    laid_out = sum(bool(_LAID_OUT.search(_without_marker(line.strip()))) for line in lines)
    if (2 * laid_out > len(lines) and (len(lines) > 1 or lines[0][0].isspace())) or _is_data(lines[:MOST_SAMPLED]):
        yield Block(BlockKind.CODE, "\n".join(lines))
        return
    width, siblings = max(map(len, lines)), object()
    for item in _items(lines):
        words = [" ".join(line.split()) for line in item]
        containers = (Container("- ", siblings),) if BULLET.match(words[0]) else ()
        if (number := NUMBERED.match(words[0])) and number[0] == f"{number[1]}. ":
            containers = (Container(number[0], siblings),)
        words[0] = _without_marker(words[0]) if containers else words[0]
        text = joiner.join(words) if _is_wrapped(item, width) else "\n".join(words)
        yield Block(BlockKind.PARAGRAPH, text, containers)


def _items(lines: list[str]) -> list[list[str]]:
    """The lines of each list item. Lines that start no list are one item."""
    items, in_list = [[lines[0]]], _starts_item(lines[0])
    for line in lines[1:]:
        if (in_list or items[-1][-1].endswith(":")) and _starts_item(line):
            items.append([])
            in_list = True
        items[-1].append(line)
    return items


def _starts_item(line: str) -> bool:
    return _without_marker(line.strip()) != line.strip()


def _without_marker(line: str) -> str:
    return line[marker.end() :] if (marker := BULLET.match(line) or NUMBERED.match(line)) else line


def _is_wrapped(lines: list[str], width: int) -> bool:
    """Whether the lines end because their next words did not fit, unlike those of a poem or a log."""
    filled = (len(line) + len(after.split()[0]) + 1 >= 0.8 * width for line, after in itertools.pairwise(lines))
    starts = [line.lstrip()[:4] for line in lines]
    goes_on = any(start[0].isalpha() and not start[0].isupper() for start in starts[1:]) and len(set(starts)) > 1
    return width in WRAPPED_WIDTHS and (goes_on or len(lines) == 2) and all(filled)
