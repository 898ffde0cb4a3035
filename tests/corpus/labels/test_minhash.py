import pytest

from crawler_lib.corpus.labels.minhash import SIMILARITY_OF_BANDS, bands_of, signature_of, similarities
from crawler_lib.corpus.labels.words import Words
from tests.support.planted import HAN, planted_pair


def are_joined(first, second):
    one, other = signature_of(Words(first)), signature_of(Words(second))
    return bool(set(bands_of(one)) & set(bands_of(other))) and similarities([one], [other])[0] >= SIMILARITY_OF_BANDS


@pytest.mark.parametrize("script", [{}, {"vocabulary": HAN, "space": ""}])
def test_planted_pairs(script):
    def share(jaccard):
        return sum(are_joined(*planted_pair(seed, jaccard, **script)) for seed in range(300)) / 300

    assert share(0.9) >= 0.98 and share(0.5) < 0.01


@pytest.mark.parametrize("jaccard", [0.5, 0.9])
def test_a_planted_pair_is_as_similar_as_it_claims(jaccard):
    one, other = ({*zip(*(text.split()[n:] for n in range(5)), strict=False)} for text in planted_pair(1, jaccard))
    assert len(one & other) / len(one | other) == pytest.approx(jaccard, abs=0.005)


def test_case_and_punctuation_do_not_count_but_the_words_of_a_short_text_do():
    assert are_joined("The tide is out, at last.", "the tide is out at last")
    assert not are_joined("Open today", "Closed today")
    assert bands_of(signature_of(Words("... !"))) == []


def test_stored_signatures_keep_their_meaning():
    assert signature_of(Words("one two three four five six"))[:8].hex() == "29593be16197cf02"
