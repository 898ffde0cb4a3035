"""What each kind of markup is read as, shown as Markdown. No block is dropped here."""

import pytest

from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.extract.writers.markdown import write_markdown

MATHML = "<math><mfrac><mi>a</mi><mn>2</mn></mfrac></math>"
CASES = {
    "<p>10<sup>3</sup> m<sup>2</sup>, H<sub>2</sub>O, the 4<sup>th</sup>": "10^3 m^2, H2O, the 4th",
    f"<p>So {MATHML} holds": r"So $\frac{a}{2}$ holds",
    r"<p>So \(a_1 * b_1\) and <img class=math alt='c^2'>, for $5 or $6": r"So $a_1 * b_1$ and $c^2$, for \$5 or \$6",
    "<script type='math/tex; mode=display'>e=mc^2</script>": "$$e=mc^2$$",
    "<pre class=language-sh><button>Copy</button>a\n\n  ```b</pre>": "````sh\na\n\n  ```b\n````",
    "<p>Use <code>a</code><code>`b</code> or <del>c</del>": "Use ``a`b`` or ~~c~~",
    "<h3>Tides<a class=headerlink href=#t>¶</a></h3>": "### Tides",
    "<ol start=9><li>a<ul><li>b</ul><li value=20>c</ol>": "9. a\n   - b\n20. c",
    "<ol type=i reversed><li>a<li>b</ol>": "- ii. a\n- i. b",
    "<blockquote><p>a<p>b</blockquote>": "> a\n>\n> b",
    "<table><tr><th>a<th>b<th>c<tr><td rowspan=2>d<td><td>e|f<tr><td colspan=2>g</table>": (
        "| a | b | c |\n| --- | --- | --- |\n| d | | e\\|f |\n| | g | |"
    ),
    "<table role=presentation><tr><td>a<td>b<tr><td>c<td>d</table>": "a\n\nb\n\nc\n\nd",
    "<p><ruby>港<rt>みなと</rt></ruby>の\n<b>壁</b>": "港の壁",
    "<p>a<span hidden>b</span></p><details><summary>c</summary>d</details>": "a\n\nc\n\nd",
    "<div role=tabpanel>a</div><div role=tabpanel hidden>b</div>": "a\n\nb",
    "<p>1. a<br># b &lt;i&gt; snake_case 2 * 3": "1\\. a\n\\# b \\<i> snake_case 2 * 3",
}


@pytest.mark.parametrize("html", CASES)
def test_markup(html):
    assert write_markdown(HtmlPage(f"<body>{html}").outline.blocks) == CASES[html]
