import pytest

from crawler_lib.corpus.labels.junk import junk_in
from crawler_lib.corpus.labels.language import language_of
from crawler_lib.corpus.labels.lines import lines_of

ENGLISH = (
    "The ferry leaves the harbour at seven in the morning, and the crossing takes about two hours on a calm sea. "
    "Tickets are sold on board, and children under five travel for free. "
)
RUSSIAN = (
    "Паром выходит из гавани в семь утра, и в тихую погоду переправа занимает около двух часов. "
    "Билеты продаются на борту, а дети до пяти лет едут бесплатно. "
)
GERMAN = (
    "Die Fähre verlässt den Hafen um sieben Uhr morgens, und bei ruhiger See dauert die Überfahrt etwa zwei Stunden. "
    "Fahrkarten gibt es an Bord, und Kinder unter fünf Jahren fahren umsonst. "
)
CHINESE = "渡轮早上七点离开港口，海面平静的时候大约需要两个小时。船票在船上出售，五岁以下的儿童免费。"


@pytest.mark.parametrize(
    ("text", "code", "least", "most"),
    [
        (ENGLISH * 8, "en", 0.95, 1),
        (RUSSIAN * 8 + "Stena Line, Wi-Fi", "ru", 0.95, 1),
        (CHINESE * 8 + " iPhone ", "zh", 0.95, 1),
        (ENGLISH * 7 + CHINESE * 3, "en", 0.5, 0.85),
        (ENGLISH * 3 + RUSSIAN * 7, "ru", 0.5, 0.85),
        (ENGLISH * 4 + GERMAN * 8, "de", 0.5, 0.85),
        (GERMAN.upper() * 2 + "Tel. 5", "de", 0.9, 1),
        (
            "定期船運航計画。運航区間：本港から東島港。運航期間：四月一日から十月末日まで。運航会社：東島海運株式会社及び関連各社。",
            "ja",
            0.5,
            1,
        ),
        ("ᏂᎦᏓ ᎠᏂᏴᏫ ᏂᎨᎫᏓᎸᎾ ᎠᎴ ᎤᏂᏠᏱ ᎤᎾᏕᎿ ᏚᏳᎧᏛ ᎨᏒᎢ", "und", 0, 0),
    ],
)
def test_the_score_falls_with_the_share_of_other_languages(text, code, least, most):
    found, score = language_of(list(lines_of(text)))
    assert found == code and least <= score <= most


@pytest.mark.parametrize(
    "headline", ["Access denied: council shuts the cliff path", "Page not found: why old links rot"]
)
def test_a_short_report_under_a_headline_that_sounds_like_an_error_is_no_junk(headline):
    assert junk_in(f"{headline}\n{ENGLISH}", f"{headline} | The Gazette", 40) is None
    assert junk_in(f"{headline}\nSorry, this page does not exist.", headline, 12) is not None
