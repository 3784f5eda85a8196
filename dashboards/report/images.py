"""A figure as the page shows it: the same drawing as its SVG file, in a third of the bytes."""

import re
from urllib.parse import quote
from xml.etree import ElementTree

_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_POSITIONS = ("d", "x", "y")  # in points, so that a hundredth cannot be seen
_REFERENCE = re.compile(r'(?:href="|url\()#([^")]+)')


def image_url(svg: bytes) -> str:
    """Readers with scripts off cannot unpack a compressed image, and base 64 would add a third."""
    root = ElementTree.fromstring(svg)
    ids = {name: f"i{number:x}" for number, name in enumerate(dict.fromkeys(_REFERENCE.findall(svg.decode())))}
    styles: dict[str, str] = {}
    root.attrib["xmlns"] = _SVG
    _shrink(root, ids, styles)
    ElementTree.SubElement(root, "style").text = "".join(f".{name}{{{style}}}" for style, name in styles.items())
    text = ElementTree.tostring(root, encoding="unicode").replace("'", "&apos;").replace('"', "'").replace(" />", "/>")
    # No double quote or ampersand is left, so it needs no escaping in an attribute.
    return "data:image/svg+xml," + quote(text, safe=" !$'()*+,/:;=?@[]{}")


def _shrink(element: ElementTree.Element, ids: dict[str, str], styles: dict[str, str]) -> None:
    """It drops white space, unused ids and groups that then say nothing, and names each style once."""
    element.tag, element.tail, attributes = element.tag.removeprefix(f"{{{_SVG}}}"), None, element.attrib
    if element.text and element.text.isspace():
        element.text = None
    if name := ids.get(attributes.pop("id", "")):
        attributes["id"] = name
    if link := attributes.pop(f"{{{_XLINK}}}href", ""):
        attributes["href"] = f"#{ids[link[1:]]}" if link.startswith("#") else link
    if clip := attributes.pop("clip-path", ""):
        attributes["style"] = f"clip-path:{clip};{attributes.get('style', '')}"
    if style := attributes.pop("style", ""):
        style = re.sub(r"url\(#([^)]+)", lambda found: f"url(#{ids[found[1]]}", style)
        attributes["class"] = styles.setdefault(style, f"s{len(styles):x}")
    if element.tag == "use" and (shift := re.fullmatch(r"translate\((\S+) 0\)", attributes.get("transform", ""))):
        attributes["x"] = shift[1]  # of a letter in a word
        del attributes["transform"]
    for name in attributes.keys() & _POSITIONS:
        attributes[name] = re.sub(r"\s*([A-Za-z])\s*", r"\1", re.sub(r"(\.\d\d)\d+", r"\1", attributes[name]))
    if "translate" in attributes.get("transform", ""):
        attributes["transform"] = re.sub(r"(\d\d\.\d\d)\d+", r"\1", attributes["transform"])
    children = []
    for child in (each for each in element if each.tag != f"{{{_SVG}}}metadata"):
        _shrink(child, ids, styles)
        children += child if child.tag == "g" and not child.attrib else [child]
    element[:] = children
