"""MathML as TeX, for formulas that do not come with their source."""

import re

from selectolax.lexbor import LexborNode

MAX_DEPTH = 40
_TEMPLATES = {
    "mfrac": r"\frac{%s}{%s}",
    "msup": "%s^{%s}",
    "msub": "%s_{%s}",
    "msubsup": "%s_{%s}^{%s}",
    "munder": "%s_{%s}",
    "munderover": "%s_{%s}^{%s}",
}
_ACCENTS = {"^": "hat", "ˆ": "hat", "¯": "bar", "‾": "bar", "―": "overline", "→": "vec", "⃗": "vec", "~": "tilde"}
_ACCENTS |= {"˜": "tilde", "˙": "dot", "¨": "ddot"}
_SPECIAL = re.compile(r"[{}#%&_]")
_ONE_SYMBOL = re.compile(r".|[\d.]+|\\?\w+|\(.*\)|\\\w+\{\w+\}", re.DOTALL)


def tex_of(node: LexborNode, depth: int = 0) -> str:
    tag = (node.tag or "").rpartition(":")[2]
    if tag in ("mi", "mn", "mo", "ms", "mtext") or depth > MAX_DEPTH:
        return _token(tag, node.text(separator=" " * (depth > MAX_DEPTH)).strip())
    if tag in ("annotation", "annotation-xml", "mphantom", "none"):
        return ""
    if not (parts := [tex_of(child, depth + 1) for child in node.iter() if child.is_element_node]):
        return " " if tag == "mspace" else _token(tag, node.text().strip())
    if tag == "mfrac" and len(parts) == 2 and (node.attrs.get("linethickness") or "").rstrip("ptxem") == "0":
        return rf"{{{parts[0]} \atop {parts[1]}}}"
    if (template := _TEMPLATES.get(tag)) and len(parts) == template.count("%s"):
        return template % (parts[0] if tag == "mfrac" else _grouped(parts[0]), *parts[1:])
    return _layout(node, tag, parts)


def _layout(node: LexborNode, tag: str, parts: list[str]) -> str:
    if tag == "mroot" and len(parts) == 2:
        return rf"\sqrt[{parts[1]}]{{{parts[0]}}}"
    if tag == "mover" and len(parts) == 2:
        accent = _ACCENTS.get(parts[1])
        return rf"\{accent}{{{parts[0]}}}" if accent else rf"\overset{{{parts[1]}}}{{{parts[0]}}}"
    if tag == "mfenced":
        opening, closing = (
            _token("mo", node.attrs.get(name, mark) or "") for name, mark in (("open", "("), ("close", ")"))
        )
        return opening + (node.attrs.get("separators", ",") or " ")[0].join(parts) + closing
    if tag == "mtable":
        return r"\begin{matrix} " + r" \\ ".join(parts) + r" \end{matrix}"
    if tag == "mmultiscripts":
        scripts = (f"{'_^'[number % 2]}{{{part}}}" if part else "" for number, part in enumerate(parts[1:3]))
        before = "".join(f"{sign}{{{part}}}" for sign, part in zip("_^", parts[-2:], strict=False) if part)
        has_prescripts = any(child.tag == "mprescripts" for child in node.iter())
        return f"{{}}{before}" * has_prescripts + parts[0] + "".join(scripts) * (len(parts) != 4 or not has_prescripts)
    joined = " & ".join(parts) if tag in ("mtr", "mlabeledtr") else _row(parts)
    return rf"\sqrt{{{joined}}}" if tag == "msqrt" else joined


def _row(parts: list[str]) -> str:
    """Two numbers side by side stay apart."""
    return "".join(
        r"\," + part if before[-1:].isdigit() and part[:1].isdigit() else part
        for before, part in zip(["", *parts], parts, strict=False)
    )


def _token(tag: str, text: str) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", text.replace("\\", r"\backslash "))
    if text and tag in ("mtext", "ms"):
        return rf"\text{{{text}}}"
    return rf"\mathrm{{{text}}}" if len(text) > 1 and text.isalpha() else text


def _grouped(base: str) -> str:
    return base if _ONE_SYMBOL.fullmatch(base) else f"{{{base}}}"
