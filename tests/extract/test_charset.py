import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.extract.charset import to_utf8

RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю. Это обычный текст на русском языке."
JAPANESE = "これは日本語の文章です。今日は天気がとても良いので、川のそばを散歩しました。"
FRENCH = "L’œuvre des élèves coûte 5 €, et c’est déjà très cher pour une école à Noël."
PADDING = f"<script>{'var a = 1;' * 900}</script>"


@pytest.mark.parametrize(
    ("text", "codec", "header", "head"),
    [
        (RUSSIAN, "cp1251", "text/html; charset=windows-1251", "<meta charset=utf-8>"),
        (
            RUSSIAN,
            "koi8-r",
            "text/html; charset=nonsense",
            "<meta http-equiv=Content-Type content='text/html; charset=KOI8-R'>",
        ),
        (RUSSIAN, "cp1251", None, "<!-- <meta charset=big5> -->" + PADDING + '<meta charset="cp1251"/>'),
        (RUSSIAN, "utf-8", None, "<meta charset=utf-16>"),
        (RUSSIAN, "utf-8", None, "<meta name=description content='how to set charset=big5'>"),
        (RUSSIAN, "utf-16", "text/html; charset=utf-8", ""),
        (RUSSIAN, "utf-8-sig", "text/html; charset=latin1", ""),
        (RUSSIAN, "cp1251", None, "<?xml version='1.0' encoding='windows-1251'?>"),
        (FRENCH, "cp1252", 'text/html;charset="ISO-8859-1"', ""),
        (FRENCH, "cp1252", "text/html; charset=us-ascii", ""),
        ("①" + JAPANESE, "cp932", "text/html; charset=shift_jis", ""),
        ("朱镕基 €", "gb18030", "text/html; charset=gb2312", ""),
        ("똠방각하", "cp949", "text/html; charset=ks_c_5601-1987", ""),
        (RUSSIAN, "cp1251", None, PADDING),
        (JAPANESE, "shift_jis", None, PADDING),
        (JAPANESE, "euc_jp", None, PADDING),
        (FRENCH, "cp1252", None, PADDING),
        ("Die Bürger grüßen den König an der Straße.", "cp1252", None, PADDING),
    ],
    ids=lambda value: str(value)[:24],
)
def test_decoded_as_a_browser_would(text, codec, header, head):
    html = f"{head}<p>{text}</p>"
    assert to_utf8(html.encode(codec), header)[0].decode() == html


def test_a_stray_byte_does_not_turn_utf8_into_something_else():
    assert to_utf8(RUSSIAN.encode() + b"\xff", None) == ((RUSSIAN + "\ufffd").encode(), "utf-8")


@given(
    st.binary(),
    st.sampled_from(["", "utf-8", "utf-16", "gbk", "euc-jp", "iso-2022-jp", "iso-2022-kr", "x-user-defined"]),
)
def test_any_bytes_come_out_as_valid_utf8(body, label):
    html, _ = to_utf8(body, f"text/html; charset={label}")
    assert html.decode().encode() == html
