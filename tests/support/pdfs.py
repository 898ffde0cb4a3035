"""PDFs written line by line, so that a test says exactly where each piece of text stands."""

from typing import NamedTuple

FONTS = {"F": b"Helvetica", "B": b"Helvetica-Bold", "C": b"Courier"}
# Its codes are glyphs' numbers, and nothing says which characters those are.
_UNMAPPED = (
    b"<</Type/Font/Subtype/Type0/BaseFont/Own/Encoding/Identity-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType2"
    b"/BaseFont/Own/DW 500/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>]>>"
)
SCAN = "q 595 0 0 842 0 0 cm BI /W 2 /H 2 /BPC 8 /CS /G ID abcd EI Q"
LOCKED = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%b>/U<%b>>>/ID[<00><00>]" % (b"ab" * 32, b"cd" * 32)


class Text(NamedTuple):
    words: str
    y: float
    x: float = 60
    size: float = 11
    font: str = "F"

    def __str__(self):
        escaped = self.words.replace("\\", "\\\\").replace("(", r"\(").replace(")", r"\)")
        shown = f"<{self.words.encode('utf-16-be').hex()}>" if self.font == "U" else f"({escaped})"
        return f"BT /{self.font} {self.size} Tf {self.x} {self.y} Td {shown} Tj ET"


def lines(texts, top=740, step=14, **options):
    return [Text(text, top - step * number, **options) for number, text in enumerate(texts)]


def pdf(*pages, title=None, link=None, trailer=b"", info="", xmp=b""):
    """Each page is a list of `Text`, or of raw operators. `link` lies over the first line of the first page."""
    fonts = b"".join(
        b"/%b<</Type/Font/Subtype/Type1/BaseFont/%b/Encoding/WinAnsiEncoding>>" % (key.encode(), name)
        for key, name in FONTS.items()
    )
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"", b"<</Font<<%b/U%b>>>>" % (fonts, _UNMAPPED)]
    for number, page in enumerate(pages):
        stream = "\n".join(map(str, page)).encode("cp1252")
        annotation = (
            f"/Annots[<</Subtype/Link/Rect[50 735 560 752]/A<</S/URI/URI({link})>>>>]" if link and not number else ""
        )
        objects.append(b"<</Length %d>>\nstream\n%b\nendstream" % (len(stream), stream))
        own = b"/Contents %d 0 R%b" % (len(objects), annotation.encode())
        objects.append(b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources 3 0 R%b>>" % own)
    kids = b" ".join(b"%d 0 R" % number for number in range(5, len(objects) + 1, 2))
    objects[1] = b"<</Type/Pages/Count %d/Kids[%b]>>" % (len(pages), kids)
    if xmp:
        objects.append(b"<</Type/Metadata/Subtype/XML/Length %d>>\nstream\n%b\nendstream" % (len(xmp), xmp))
        objects[0] = b"<</Type/Catalog/Pages 2 0 R/Metadata %d 0 R>>" % len(objects)
    objects.append(b"<</Title(%b)%b>>" % ((title or "").encode(), info.encode()))
    body, places = bytearray(b"%PDF-1.4\n"), []
    for number, content in enumerate(objects, 1):
        places.append(b"%010d 00000 n \n" % len(body))
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    size = len(objects) + 1
    end = b"trailer\n<</Size %d/Root 1 0 R/Info %d 0 R%b>>\nstartxref\n%d\n%%%%EOF\n" % (
        size,
        size - 1,
        trailer,
        len(body),
    )
    return bytes(body) + b"xref\n0 %d\n0000000000 65535 f \n" % size + b"".join(places) + end
