"""A CommonMark reader gets the same blocks back, and none of a page's text as markup."""

from html import escape

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crawler_lib import extract_text
from crawler_lib.extract.blocks import QUOTE, Block, BlockKind
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.extract.writers.markdown import write_markdown
from crawler_lib.extract.writers.plain import plain_text

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKS = [
    *"*_`#>-+=|~[]()!<>&\\:.1aé中 ",
    "1. ",
    "- ",
    "```",
    "~~~",
    "<b>",
    "<!--",
    "&amp;",
    "](u)",
    "---",
    "<a:b>",
    "[a]:",
]
TEXT = st.lists(st.sampled_from(MARKS), max_size=8).map(
    lambda marks: escape("".join(marks).replace("\\(", "").replace("\\[", ""))
)
INLINE = st.lists(TEXT | TEXT.map("<code>{}</code>".format) | st.just("<br>"), max_size=4).map("".join)
LEAF = st.one_of(
    INLINE.map("<p>{}</p>".format),
    INLINE.map("<h2>{}</h2>".format),
    st.lists(TEXT, max_size=3).map(lambda lines: "<pre>{}</pre>".format("\n".join(lines))),
    st.tuples(*[INLINE] * 4).map(lambda cells: "<table><tr><th>a{}<th>b{}<tr><td>{}<td>{}</table>".format(*cells)),
)


def containers(inner):
    parts = st.lists(inner, min_size=1, max_size=3)
    wrappers = st.sampled_from(["<ul><li>{}</ul>", "<ol start=9><li>{}</ol>", "<ol><li>{}</ol>"])
    lists = st.builds(lambda wrapper, items: wrapper.format("<li>".join(items)), wrappers, parts)
    return lists | parts.map("".join) | parts.map(lambda blocks: f"<blockquote>{''.join(blocks)}</blockquote>")


def read_back(markdown):
    """Each block's kind, its text without whitespace, and the lists and quotes around it."""
    blocks, around = [], []
    for token in READER.parse(markdown):
        name, _, end = token.type.rpartition("_")
        if name in ("list_item", "blockquote"):
            around = [*around, name] if end == "open" else around[:-1]
        elif end == "open" and name in ("paragraph", "heading", "table"):
            blocks.append([name, "", around])
        elif token.type == "fence":
            blocks.append(["code", token.content.removesuffix("\n"), around])
        elif token.type == "inline":
            assert {part.type for part in token.children} <= {"text", "code_inline", "softbreak"}
            blocks[-1][1] += "".join("".join(part.content for part in token.children).split())
        else:
            assert token.nesting, token.type
    return blocks


def expected(block):
    is_code = block.kind == BlockKind.CODE
    around = ["blockquote" if one.marker == QUOTE else "list_item" for one in block.containers]
    text = plain_text(Block(block.kind, block.text))
    while is_code and around[-1:] == ["blockquote"]:
        around.pop()
    return [block.kind.name.lower(), text if is_code else "".join(text.split()), around]


@settings(max_examples=400)
@given(st.recursive(st.deferred(lambda: LEAF), containers, max_leaves=6))
def test_markdown_parses_back_to_the_same_blocks(html):
    blocks = HtmlPage(f"<body>{html}").outline.blocks
    assert read_back(write_markdown(blocks)) == list(map(expected, blocks))


SOUP = [
    *MARKS,
    *map(escape, MARKS),
    *"$ $$ \\( \\) \\[ \\] ^ &lt;script&gt; \n \0 \ud800 &#xd800; &shy; <!--x-->".split(" "),
    *(
        f"<{slash}{tag}>"
        for slash in ("", "/")
        for tag in "p br sup sub del code pre h1 li ol td tr table math mi mfrac q".split()
    ),
    *("<img class=math alt='&lt;i&gt;`$'>", "<div hidden>", "<span class=katex>", "<template shadowrootmode=open>"),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(SOUP), max_size=25).map("".join))
def test_no_soup_raises_or_gives_html_or_a_link(html):
    text = write_markdown(HtmlPage(html).outline.blocks)
    kinds = {part.type for token in READER.parse(text) for part in (token, *(token.children or ()))}
    assert not kinds & {"html_block", "html_inline", "link_open", "image", "code_block", "hr"}
    assert "\0" not in (extract_text(html) or "").encode().decode() + text.encode().decode()
