"""Makes one block of a table's cells, unless the table is only page layout."""

from itertools import groupby
from typing import Final, final

from crawler_lib.extract.blocks import DISPLAY_SPAN, MATH_SPAN, Block, BlockKind, Container, without_links
from crawler_lib.extract.html.reading.code import is_line_numbers
from crawler_lib.extract.html.reading.inline import code_span, without_marks

# A cell beyond these limits is a part of a page. A row of headers allows for more.
MAX_CELL_CHARACTERS, MAX_CELL_BLOCKS = 600, 4
MAX_HEADED_CELL_CHARACTERS, MAX_HEADED_CELL_BLOCKS = 3_000, 40
MAX_PADDING_PER_CELL: Final = 20


@final
class Cell:
    def __init__(self, start: int, is_header: bool, columns: int, rows: int) -> None:
        self.start = start  # the range of its blocks
        self.end = start
        self.is_header = is_header
        self.is_button = False  # it has only a linked image
        self.columns = columns
        self.rows = rows  # 0 is to the end of its row group


@final
class Row:
    def __init__(self, place: int, group: int) -> None:
        self.place = place  # 0 in the head, 1 in a body, 2 in the foot
        self.group = group
        self.cells: list[Cell] = []


@final
class TableCells:
    """What the walk has found in one table."""

    def __init__(self, start: int, is_layout: bool) -> None:
        self.start = start
        self.is_layout = is_layout
        self.rows: list[Row] = []
        self.place = 1
        self.group = 0
        self.inner_tables = 0


def table_blocks(table: TableCells, blocks: list[Block], containers: tuple[Container, ...]) -> list[Block] | None:
    """The blocks that replace those inside a table: its caption, and the table. None if they stay as they are."""
    rows = [row for row in table.rows if any(cell.end > cell.start for cell in row.cells)]
    if not rows or (widest := max(sum(cell.end > cell.start for cell in row.cells) for row in rows)) < 2:
        return None
    if widest == 2 and (code := _code_beside_gutter(rows, blocks)):
        return [code]
    if code := _signature(rows, blocks, containers):
        return [code]
    # An old forum has a table in each of its posts, and "Author" and "Message" for headers.
    is_forum = widest == 2 and table.inner_tables > 1 and 3 * table.inner_tables >= len(rows)
    if table.is_layout or is_forum or not _holds_data(rows, blocks):
        return None
    in_cells = {number for row in rows for cell in row.cells for number in range(cell.start, cell.end)}
    captions = [blocks[number] for number in range(table.start, len(blocks)) if number not in in_cells]
    grid = _grid(sorted(table.rows, key=lambda row: row.place), blocks, len(containers))
    text = without_links("\n".join(" ".join(filter(None, row)) for row in grid))
    return [*captions, Block(BlockKind.TABLE, text, containers, rows=grid)]


def _code_beside_gutter(rows: list[Row], blocks: list[Block]) -> Block | None:
    if any(len(row.cells) != 2 or row.cells[1].end - row.cells[0].start != 2 for row in rows):
        return None
    numbers, lines = ([blocks[row.cells[0].start + side] for row in rows] for side in (0, 1))
    if all(line.kind == BlockKind.CODE for line in lines) and all(is_line_numbers(one.text) for one in numbers):
        return Block(
            BlockKind.CODE, "\n".join(line.text for line in lines), lines[0].containers, language=lines[0].language
        )
    return None


def _signature(rows: list[Row], blocks: list[Block], containers: tuple[Container, ...]) -> Block | None:
    """A function's signature that is set as a table, with each bracket in a cell of its own."""
    first = [block.text for block in blocks[rows[0].cells[0].start : rows[0].cells[-1].end]]
    if first[1:2] != ["("]:
        return None
    texts = [without_marks(block.text) for block in blocks[rows[0].cells[0].start : rows[-1].cells[-1].end]]
    if not any(text.startswith(")") for text in texts[-3:]):
        return None
    code = f"{texts[0]}({' '.join(texts[2:])}".replace(" )", ")")
    return Block(BlockKind.CODE, " ".join(code.split()), containers)


def _holds_data(rows: list[Row], blocks: list[Block]) -> bool:
    """Whether the cells fit on one line each. Lines of code never do."""
    has_headers = any(sum(cell.is_header for cell in row.cells) > 1 or row.place == 0 for row in rows[:2])
    has_headers = has_headers or all(row.cells[0].is_header for row in rows)
    is_one_column = all(sum(cell.end > cell.start and not cell.is_button for cell in row.cells) < 2 for row in rows)
    if (len(rows) < 2 or is_one_column) and not has_headers:
        return False
    most_blocks = MAX_HEADED_CELL_BLOCKS if has_headers else MAX_CELL_BLOCKS
    most_characters = MAX_HEADED_CELL_CHARACTERS if has_headers else MAX_CELL_CHARACTERS
    for cell in (cell for row in rows for cell in row.cells):
        if cell.end - cell.start > most_blocks:
            return False
        characters = 0
        for block in blocks[cell.start : cell.end]:
            characters += len(block.text)
            if block.kind == BlockKind.CODE and "\n" in block.text:
                return False
            if not has_headers and (block.kind == BlockKind.TABLE or 0 < block.level <= 3):
                return False
        if characters > most_characters:
            return False
    return True


def _grid(rows: list[Row], blocks: list[Block], depth: int) -> list[list[str]]:
    """Each cell's text in its own column, with empty cells where another spans. Empty rows and columns are left out."""
    padding_left = MAX_PADDING_PER_CELL * sum(len(row.cells) for row in rows)
    placed: list[dict[int, str]] = []
    for _, group in groupby(rows, lambda row: row.group):
        spans: dict[int, tuple[int, int]] = {}  # by first column: the column after it, and the row after it
        for number, row in enumerate(group):
            column, texts = 0, {}
            for cell in row.cells:
                while (span := spans.get(column)) and span[1] > number and padding_left > 0:
                    column, padding_left = span[0], padding_left - 1
                if cell.rows != 1:
                    spans[column] = column + cell.columns, number + (cell.rows or len(rows))
                if cell.end > cell.start:
                    texts[column] = _cell_text(blocks[cell.start : cell.end], depth)
                column += cell.columns
            placed += [texts] * bool(texts)
    columns = sorted({column for texts in placed for column in texts})
    if len(columns) * len(placed) > MAX_PADDING_PER_CELL * sum(len(row.cells) for row in rows):
        return [list(texts.values()) for texts in placed]
    return [[texts.get(column, "") for column in columns] for texts in placed]


def _cell_text(blocks: list[Block], depth: int) -> str:
    """A cell's blocks on one line. List items and the rows of an inner table are divided by semicolons."""
    parts: list[str] = []
    for block in blocks:
        text = (block.with_links or block.text).replace(DISPLAY_SPAN, MATH_SPAN)
        if block.rows:
            text = "; ".join(", ".join(filter(None, row)) for row in block.rows).replace(DISPLAY_SPAN, MATH_SPAN)
        elif block.kind == BlockKind.CODE:
            text = code_span(" ".join(text.split()))
        elif block.kind == BlockKind.FORMULA:
            text = MATH_SPAN + text + MATH_SPAN
        is_item = len(block.containers) > depth and parts and parts[-1][-1] not in ".,;:!?。"
        parts.append(("; " if is_item else " ") * bool(parts) + text.replace("\n", " "))
    return "".join(parts)
