"""What the picker offers for an element: only what suits its kind."""

import re
from typing import Any

from selectolax.lexbor import LexborNode

from crawler_lib.extract.html.images import image_of
from crawler_lib.picker.selectors import ancestors
from crawler_lib.web.urls import host_of, split_origin

OFFERS = {
    "text": ("text", "drop", "field"),
    "link": ("follow", "avoid", "address", "field", "drop"),
    "image": ("image", "download"),
    "login": ("login",),
    "empty": (),
}
_USER_INPUTS = "input[name]:not([type]), input[name][type=text i], input[name][type=email i], input[name][type=tel i]"
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_PASSWORD = "input[name][type=password i]"


def meant_by(node: LexborNode) -> LexborNode:
    """What a click on an element means: the login form, link or heading that it is a part of, or else itself."""
    around = [node, *ancestors(node)]
    is_control = node.tag in ("input", "button", "label", "form")  # some sites put a whole page in one form
    form = next((one for one in around if is_control and _is_login(one)), None)
    link = link_around(node) if node.tag != "img" else None
    if link and node.text().strip() not in ("", link.text().strip()):  # such as a price on a card that is one link
        link = None
    heading = next((one for one in around if one.tag in _HEADINGS and one.text().strip() == node.text().strip()), None)
    return form or link or (heading if node.tag != "img" else None) or node


def link_around(node: LexborNode) -> LexborNode | None:
    return next(filter(_is_link, [node, *ancestors(node)]), None)


def kind_of(node: LexborNode, base: str) -> str:
    has_text = bool(node.text().strip())
    if _is_login(node) or _is_link(node):
        return "link" if _is_link(node) else "login"
    return "image" if not has_text and image_of(node, base)[0] else "text" if has_text else "empty"


def field_name(node: LexborNode, selector: str, kind: str) -> str:
    """A first suggestion, from the last words of the selector."""
    names = re.findall(r"[.#=]([A-Za-z][\w-]*)", selector.split()[-1])
    if node.tag == "h1" or not names:
        return "title" if node.tag == "h1" else kind
    return "_".join(re.findall("[a-z0-9]+", names[-1].lower())[-2:])


def login_of(form: LexborNode, url: str) -> dict[str, Any]:
    """What `[access]` needs of a form. No value of the page's is taken."""
    origin, target = split_origin(url)
    user, password = form.css_first(_USER_INPUTS), form.css_first(_PASSWORD)
    return {
        "origin": origin,
        "path": target,
        "user_field": user and user.attrs["name"],
        "password_field": password and password.attrs["name"],
        "secret": "LAKECRAWL_SECRET_" + re.sub(r"[^A-Z0-9]+", "_", host_of(url).removeprefix("www.").upper()),
    }


def _is_login(node: LexborNode) -> bool:
    return node.tag == "form" and node.css_first(_PASSWORD) is not None


def _is_link(node: LexborNode) -> bool:
    return node.tag == "a" and "href" in node.attrs
