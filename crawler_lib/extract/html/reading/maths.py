"""Finds the TeX of a formula: in MathML, MathJax, KaTeX, or an image's alt. Each gives its formula once."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler_lib.extract.html.reading.inline import math_span
from crawler_lib.extract.html.reading.mathml import tex_of
from crawler_lib.extract.html.reading.roles import FORMULA_ATTRIBUTES, Attributes, class_of, neighbour

MOST_NODES_BEFORE_SOURCE = 8
_DISPLAY_STYLE = re.compile(r"\s*\{\\(?:display|text)style\s(.*)\}\s*", re.DOTALL)
_DELIMITED = re.compile(r"\s*(?:\$\$(.*)\$\$|\\\[(.*)\\\]|\$(?:latex )?(.*)\$|\\\((.*)\\\))\s*", re.DOTALL)
_TEX = re.compile(r"\\[a-zA-Z]{2}|[\^_]\{|^\$.+\$$", re.DOTALL)
_FORMULA_CLASS = re.compile(r"(?<![a-z])(?:math|(?:la)?tex|formula\w*|equation|ql-img)(?![a-z])")
_FORMULA_SERVICES = ("latex.php", "codecogs", "mimetex", "mathtex", "/math/render/", "/equation?", "cht=tx")


def mathml_formula(node: LexborNode) -> str:
    """For `math`, or MathJax 3's container, which holds one for screen readers."""
    if (math := node if node.tag == "math" else node.css_first("math")) is None:
        source = node.css_first("[data-latex]")
        tex = source.attrs["data-latex"] if source else node.attrs.get("aria-label")
        return _span(tex or "", node.attrs.get("display") == "true")
    source = math.css_first("annotation[encoding*=tex i]")
    tex = source.text() if source else math.attrs.get("data-latex") or math.attrs.get("alttext")
    return _span(tex or tex_of(math), math.attrs.get("display") == "block")


def wrapped_formula(node: LexborNode, attributes: Attributes) -> str | None:
    """For an element whose class says maths. None if it has to be read as any other."""
    display = node.tag == "div" or "display" in (attributes.get("class") or "")
    if tex := next(filter(None, map(attributes.get, FORMULA_ATTRIBUTES)), None):
        return _span(tex, display)
    first = node.first_child
    if first is not None and first.is_text_node and first.next is None:
        tex = first.text_content or ""
        return _span(tex, display) if _DELIMITED.fullmatch(tex) or _TEX.search(tex) else None
    if (
        "katex" in (names := attributes.get("class") or "") or "mwe-math" in names
    ):  # these also draw it, or show a picture
        math = next((one for one in islice(node.traverse(), MOST_NODES_BEFORE_SOURCE) if one.tag == "math"), None)
        return mathml_formula(math) if math else None
    return None


def script_formula(node: LexborNode) -> str:
    """MathJax 2 keeps the source in a script."""
    kind = node.attributes.get("type") or ""
    return _span(node.text(), "display" in kind) if kind.startswith(("math/tex", "math/asciimath")) else ""


def is_rendering_of_script(node: LexborNode) -> bool:
    """Whether MathJax 2 made this element from a script that follows it."""
    later = neighbour(node, "next")
    candidates = (later, later and neighbour(later, "next"))
    return any(one is not None and one.tag == "script" and script_formula(one) for one in candidates)


def image_formula(node: LexborNode, attributes: Attributes, alt: str) -> str | None:
    if _TEX.search(alt) or _FORMULA_CLASS.search((attributes.get("class") or "").lower()):
        return _span(alt, False)
    source = (attributes.get("src") or "")[:200]
    if any(service in source for service in _FORMULA_SERVICES):
        return _span(alt, False)
    for holder in (parent := node.parent, parent and parent.parent):
        if holder is not None and class_of(holder).partition(" ")[0] in ("math", "equation"):
            return _span(alt, holder.tag == "div")
    return None


def _span(tex: str, display: bool) -> str:
    if delimited := _DELIMITED.fullmatch(tex):
        tex, display = delimited[delimited.lastindex or 0], (delimited.lastindex or 0) <= 2
    return math_span(styled[1] if (styled := _DISPLAY_STYLE.fullmatch(tex)) else tex, display)
