import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.corpus.labels.label import label_of
from crawler_lib.settings.quality_rules import RULES
from tests.support.pages import GERMAN, GOOD
from tests.support.planted import VOCABULARY

CHINESE = (
    "港口的防波堤用了三个夏天才建成，石头是用驳船从河上运来的。每一块石头都要在退潮时靠人力抬起。\n"
    "如今没有人记得没有它的冬天。"
)
OTHERS = VOCABULARY[100:4000:13]


def label(text, title=None):
    return label_of("hash", text, [title], is_markdown=True)


@pytest.mark.parametrize(("text", "language"), [(GOOD, "en"), (GERMAN, "de"), (CHINESE, "zh")])
def test_good_prose_passes_in_any_script(text, language):
    found = label(text)
    assert (found.language, found.quality_failures, found.junk) == (language, [], None)
    assert found.language_score > 0.65 and found.words > 50


CODE = "```python\n" + "for n in range(10):  # ###\n    print(n, n * n, {n: [n]})\n" * 40 + "```"
TECHNICAL = (
    f"## Use\n\n{CODE}\n\n$$x_1 + x_2 = 3$$\n\n| 1 | 2 |\n| --- | --- |\n" + "| 3 | 4 |\n" * 40 + "\nReturns:\n\n"
)


@pytest.mark.parametrize(("text", "language"), [(GOOD, "en"), (GERMAN, "de"), (CHINESE, "zh")])
def test_code_formulas_tables_and_labels_are_not_judged(text, language):
    found = label(f"{TECHNICAL}{text} `a[0] = {{}}` $x^2$.\n\n{TECHNICAL}")
    assert (found.language, found.quality_failures) == (language, [])


def test_standard_arabic_with_english_terms():
    text = (
        "يستخدم مدير النظام الأمر apt install لتثبيت الحزم، ثم يراجع ملف /etc/apt/sources.list قبل تحديث Debian Stable."
    )
    assert label(text).language == "ar"


def test_punctuation_counts_against_the_share_of_words_with_letters():
    assert "gopher_few_letters" in label(GOOD.replace(" the ", ' ("the") ')).quality_failures


def test_a_few_letters_are_not_sure_to_be_any_language():
    assert label("ok").language_score < 0.5


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("gopher_too_few_words", GOOD[:100]),
        ("gopher_too_many_words", GOOD * 1500),
        ("gopher_hashes", GOOD + " #tide" * 12),
        ("gopher_ellipses", GOOD.replace(" the ", "... the... ").replace(",", "…")),
        ("gopher_bullet_lines", "- " + GOOD.replace("\n", "\n• ")),
        ("gopher_ellipsis_lines", GOOD + ".."),
        ("gopher_few_letters", GOOD + " ".join(map(str, range(30)))),
        ("gopher_word_length", "It is up to me to go on, so I do it as he is in. We go to it if it is on."),
        ("gopher_stop_words", "Fishing boats, harbour walls, winter storms, calm evenings, children playing outside"),
        ("gopher_repeated_lines", GOOD + "\nShare" * 3),
        ("gopher_repeated_line_characters", GOOD + "\n" + GOOD.partition("\n")[0]),
        ("gopher_repeated_paragraphs", GOOD + "\n\nShare" * 3),
        ("gopher_repeated_paragraph_characters", GOOD + "\n\n" + GOOD),
        *((f"gopher_top_{n}_gram", GOOD + (" " + " ".join(OTHERS[:n])) * 12) for n in (2, 3, 4)),
        *((f"gopher_repeated_{n}_grams", GOOD + (" " + " ".join(OTHERS[:n])) * 5) for n in range(5, 11)),
        ("fineweb_line_punctuation", GOOD.replace(".", "")),
        ("fineweb_short_lines", GOOD + "\nOne.\nTwo.\nThree.\nFour.\nFive."),
        ("fineweb_repeated_line_characters", GOOD + "\nRead more." * 2),
        ("fineweb_list", "\n".join(OTHERS)),
    ],
    ids=lambda value: value[:40],
)
def test_each_rule_can_fail(rule, text):
    assert rule in RULES and rule in label(text).quality_failures


@pytest.mark.parametrize(
    ("title", "text", "junk"),
    [
        ("Page not found – Harbour News", GOOD, "soft_404"),
        ("Harbour News | 404", "Try the search.", "soft_404"),
        (None, "Sorry, the page you’re looking for can’t be found.", "soft_404"),
        (None, "Die Seite wurde nicht gefunden. Seite nicht gefunden", "soft_404"),
        ("Just a moment...", "example.test", "bot_challenge"),
        (None, "Enable JavaScript and cookies to continue", "bot_challenge"),
        (None, "Please verify you are a human to go on.", "bot_challenge"),
        ("Shop", "You need to enable JavaScript to run this app.", "js_shell"),
        ("Shop", "Loading...", "js_shell"),
        ("404 Not Found - HTTP reference", GOOD * 3, None),
        ("How to mend a page not found error", GOOD + " Page not found, it says.", None),
        ("ページが見つかりません｜港新聞", "トップへ戻ってください。", "soft_404"),
        ("Sivua ei löytynyt - Satama", GOOD, "soft_404"),
        ("Fehler 404", "Bitte nutzen Sie die Suche.", "soft_404"),
        ("Новости", "К сожалению, страница не найдена.", "soft_404"),
        ("404 Not Found", f"The page you asked for does not exist. {GOOD}", "soft_404"),
        ("harbour.test", f"This domain may be for sale. {GOOD}", "placeholder"),
        ("Hafen", "Diese Domain steht zum Verkauf!", "placeholder"),
        ("Apache2 Debian Default Page: It works", GOOD * 4, "placeholder"),
        ("Coming soon", "We open in May.", "placeholder"),
        ("Index of /pub/tools", GOOD * 30, "directory_listing"),
        ("Directory listing for /", "a.txt", "directory_listing"),
        ("files.harbour.test - /docs/", "a.txt", "directory_listing"),
        ("Index of refraction", GOOD, None),
        ("404 Not Found | Harbour handbook", GOOD, None),
        ("Page not found: how to mend it", GOOD, None),
        ("410", "The status code 410 is like 404 Not Found, but final.", None),
        ("Our new name", f"We heard that this domain is for sale, and bought it. {GOOD}", None),
        ("Room 404", "The meeting has moved to room 404.", None),
    ],
)
def test_junk(title, text, junk):
    assert label(text, title).junk == junk


@given(st.text(min_size=1), st.none() | st.text())
def test_any_text_gets_a_label(text, title):
    found = label(text, title)
    assert 0 <= found.language_score <= 1 and (found.signature is None) == (found.words == 0)
