import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.decoding import decode_page, encode_as, open_text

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
    assert decode_page(html.encode(codec), header).text == html


@pytest.mark.parametrize(
    ("body", "label", "decoded"),
    [
        (b"\xad\xa1\xf9\xa1", "euc-jp", ("①纊", "euc-jp")),
        (b"\xa3\xe1\x87\x7a", "big5", ("€㡵", "big5")),
        (b"\xe9", "latin1", ("é", "windows-1252")),
        (RUSSIAN.encode() + b"\xff", "utf-8", (RUSSIAN + "\ufffd", "utf-8")),
    ],
)
def test_a_charset_has_all_of_a_browsers_characters_and_its_whatwg_name(body, label, decoded):
    assert decode_page(body, f"text/html; charset={label}") == decoded


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_users_file_may_first_leave_ascii_far_down(codec):
    text = "a.test\n" * 50_000 + FRENCH
    assert open_text(io.BufferedReader(io.BytesIO(text.encode(codec)))).read() == text


@given(
    st.binary(),
    st.sampled_from(["", "utf-8", "utf-16", "gbk", "euc-jp", "iso-2022-jp", "iso-2022-kr", "x-user-defined"]),
)
def test_any_bytes_come_out_as_valid_utf8(body, label):
    html, charset = decode_page(body, f"text/html; charset={label}")
    assert html.encode().decode() == html and encode_as("a", charset) == b"a"
