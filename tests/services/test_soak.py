"""A short soak. `make soak` runs the long one."""

import pytest

from tests.soak.soak import soak


@pytest.mark.parametrize(("seed", "steps", "is_low"), [(100, 8, False), (101, 3, True)])
def test_the_corpus_is_what_the_model_says_after_each_step(tmp_path, seed, steps, is_low):
    assert soak(tmp_path, seed, steps, is_low)["kills by write"]
