"""Chooses a page's main text from its blocks' chances. It chooses regions, so that the text has no holes.

The likely blocks mark the regions. Whatever else stands in a region stays, unless it is furniture as a whole.
"""

import re
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crawler_lib.extract.blocks import Block, BlockKind
from crawler_lib.extract.html.main_text.features import Floats, Geometry
from crawler_lib.extract.html.reading.outline import CONTROL, Outline

Choice: TypeAlias = NDArray[np.bool_]

REGION_SHARE: Final = 0.6  # a box is a region if this much of its text is likely
MOST_BLOCKS_PER_ITEM: Final = 3  # a list with larger items is page layout, as for a forum's posts
# The least chance with which a part of a region stays.
LEAST_IN_FLOW: Final = 0.02  # a paragraph, a table or the like amid the text, and anything with code or a formula
LEAST_OF_PASSAGE: Final = (
    0.1  # several blocks amid the text with few links, and any part of a text with code or formulas
)
LEAST_IN_REGION: Final = 0.35
FEW_LINKS, MOSTLY_LINKS = 0.1, 0.6
LONGEST_FOOTER: Final = 500  # characters. A longer one may be an unclosed tag, or hold footnotes.
LEAST_COPY: Final = 50  # characters for each block, on average. Shorter lines can be dialogue, verse or data.
LONGEST_PLEA: Final = 300  # for JavaScript, in noscript
LEAST_MAIN_SHARE: Final = 0.3
_MAIN: Final = re.compile(r"(?:^| )main(?: |$)")
_SIDEBAR: Final = re.compile(r"(?:^| )(?:a?side|sidebar)(?: |$)")
_POST_BODY: Final = re.compile(r"(?i)post|message|comment|answer|usertext|cooked")


def choose(outline: Outline, page: Geometry, chances: Floats) -> Choice:
    chances = _with_whole_lists(outline.blocks, chances, page.size)
    chosen = chances >= _best_threshold(chances, page.size)
    _fill_regions(page, chances, chosen)
    _keep_first_post(outline, page, chosen)
    _drop_sidebars(outline, page, chosen)
    _keep_headings(outline, page, chosen)
    _drop_page_footer(outline, page, chosen)
    for number in np.flatnonzero(chosen).tolist():
        tag = outline.tags[number]
        if tag == CONTROL or (tag == "noscript" and page.size[number] < LONGEST_PLEA):
            chosen[number] = False
    _drop_copies(page, chosen)
    return chosen


def _with_whole_lists(blocks: list[Block], chances: Floats, sizes: Floats) -> Floats:
    """Gives all the blocks of a list, or of a quote, their mean chance."""
    chances = chances.copy()
    start = 0
    while start < len(blocks):
        owner = _list_of(blocks[start])
        end = start + 1
        while owner is not None and end < len(blocks) and _list_of(blocks[end]) is owner:
            end += 1
        if (
            1
            < end - start
            <= MOST_BLOCKS_PER_ITEM * len({block.containers[-1] for block in blocks[start:end] if block.containers})
        ):
            own = sizes[start:end]
            chances[start:end] = chances[start:end].dot(own) / np.add.reduce(own)
        start = end
    return chances


def _list_of(block: Block) -> object:
    """What the blocks of one outermost list or quote share."""
    return (block.containers[0].siblings or block.containers[0]) if block.containers else None


def _best_threshold(chances: Floats, sizes: Floats) -> float:
    """The blocks that give the best expected F1 are those whose chance is above half of it."""
    order = np.argsort(-chances)
    found = np.cumsum((chances * sizes)[order])
    return float((found / (np.cumsum(sizes[order]) + found[-1])).max())


def _fill_regions(page: Geometry, chances: Floats, chosen: Choice) -> None:
    """Judges each part that has no chosen block, and stands beside some in a region. A part is a box or a block."""
    size, kept, likely, linked = (
        np.concatenate([[0], np.cumsum(values * page.size, dtype=np.float64)])
        for values in (1, chosen, chances, page.linked)
    )
    starts, ends = page.starts, page.ends
    is_region = kept[ends] - kept[starts] >= REGION_SHARE * (size[ends] - size[starts])
    here = np.arange(page.count)
    start, end = np.concatenate([starts, here]), np.concatenate([ends, here + 1])
    parent = np.concatenate([page.parents, page.own_box])
    part_size = size[end] - size[start]
    is_amid = (kept[start] > kept[starts[parent]]) & (kept[ends[parent]] > kept[end])
    link_share = (linked[end] - linked[start]) / part_size
    is_flow = (end - start == 1) & page.is_flow[start] & (link_share < MOSTLY_LINKS)
    is_passage = is_amid & (end - start > 2) & (link_share < FEW_LINKS)
    technical = np.concatenate([[0], page.is_technical.cumsum()])
    least = np.where(is_passage | (chosen & page.is_technical).any(), LEAST_OF_PASSAGE, LEAST_IN_REGION)
    least = np.where((is_amid & is_flow) | (technical[end] > technical[start]), LEAST_IN_FLOW, least)
    in_region = (page.inherited(is_region.astype(np.float32))[start] > 0) & (kept[ends[parent]] > kept[starts[parent]])
    stays = in_region & (kept[end] == kept[start]) & (likely[end] - likely[start] >= least * part_size)
    for first, last in zip(start[stays].tolist(), end[stays].tolist(), strict=True):
        chosen[first:last] = True


def _keep_first_post(outline: Outline, page: Geometry, chosen: Choice) -> None:
    """A short question is in a box like that of the long answer below it, between the headline and that answer."""
    longest = int((page.size * chosen).argmax())
    headlines = [
        number for number in np.flatnonzero(page.is_heading[:longest]).tolist() if outline.blocks[number].level == 1
    ]
    if not headlines:
        return
    labels = outline.box_labels
    for body in (page.own_box[longest], page.around[0][longest]):
        name = labels[body].removeprefix("p ")
        if not _POST_BODY.search(name):
            continue
        for box in range(body):
            start, end = outline.box_starts[box], outline.box_ends[box]
            if headlines[-1] < start and end <= page.starts[body] and name in labels[box]:
                chosen[start:end] |= page.linked[start:end] < MOSTLY_LINKS
                return


def _drop_sidebars(outline: Outline, page: Geometry, chosen: Choice) -> None:
    """Where a page says which part is its main one, and text is there, a sidebar outside it is none of that text."""
    labels = outline.box_labels
    main = next((box for box, label in enumerate(labels) if "main" in label and _MAIN.search(label)), None)
    if main is None:
        return
    first, last = outline.box_starts[main], outline.box_ends[main]
    if page.size[first:last] @ chosen[first:last] < LEAST_MAIN_SHARE * (page.size @ chosen):
        return
    for box, label in enumerate(labels):
        start = outline.box_starts[box]
        end = outline.box_ends[box]
        if (end <= first or start >= last) and "side" in label and _SIDEBAR.search(label):
            chosen[start:end] = False


def _keep_headings(outline: Outline, page: Geometry, chosen: Choice) -> None:
    """A heading stays with the text under it, as does a higher one right above it. A menu's heading does not."""
    blocks, after_menu = outline.blocks, {number for number, _ in outline.menus}
    first = chosen.argmax()
    for number in np.flatnonzero(page.is_heading[:-1])[::-1].tolist():
        is_above = number + 1 not in after_menu or blocks[number].level == 1
        if is_above and chosen[number + 1] and not 0 < blocks[number + 1].level <= blocks[number].level:
            chosen[number] = True
    for number in np.flatnonzero(chosen[1:] & ~chosen[:-1]).tolist():  # so does a term, or an accordion's question
        if outline.tags[number] in ("dt", "summary") and number + 1 not in after_menu and number > first:
            chosen[number] = True


def _drop_page_footer(outline: Outline, page: Geometry, chosen: Choice) -> None:
    """On a very short page, the scorer has too little else to tell the footer by."""
    for box in np.flatnonzero(page.ends == page.count).tolist():
        start = page.starts[box]
        if (
            "footer" in outline.box_labels[box].split()
            and page.size[start:].sum() < LONGEST_FOOTER
            and chosen[:start].any()
        ):
            chosen[start:] = False


def _drop_copies(page: Geometry, chosen: Choice) -> None:
    """Pages often hold a passage twice in a row, for wide and for narrow screens. A refrain has verses between."""
    numbers = np.flatnonzero(chosen).tolist()
    texts, last_seen = [page.texts[number] for number in numbers], dict[str, int]()
    is_code = (page.kinds[chosen] == BlockKind.CODE.value).tolist()
    period = alike = size = 0  # so many blocks, of this size, have been the same as those `period` before them
    for place, text in enumerate(texts):
        if is_code[place]:  # its output can be the same as its input
            period = 0
        elif not period or text != texts[place - period]:
            period, alike, size = place - last_seen.get(text, place), 0, 0
        last_seen[text], alike, size = place, alike + 1, size + len(text)
        if alike == period:
            if size >= LEAST_COPY * period:
                chosen[numbers[place + 1 - period : place + 1]] = False
            alike = size = 0
