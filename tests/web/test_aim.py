"""The folder of a seed, under the scope `path`."""

import pytest

from crawler_lib.web.aim import folder_of, leads_up


@pytest.mark.parametrize(
    ("path", "folder"),
    [
        *(
            (path, "/docs")
            for path in (
                "/docs",
                "/docs/",
                "/docs/index.html",
                "/docs/Start.ASPX?a=b.c",
                "/docs/a.pdf",
                "/docs/index.html.en",
            )
        ),
        *(
            (path, path)
            for path in ("/~john.smith", "/~john.do", "/people/ann.lee", "/node.js", "/v1.2", "/example.com")
        ),
    ],
)
def test_only_a_files_name_is_left_off(path, folder):
    assert folder_of(f"https://a.test{path}") == f"a.test{folder}"


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        *((target, True) for target in ("a.test/", "a.test/login.php?to=x", "a.test/lib/", "www.a.test/")),
        *((target, False) for target in ("a.test/lib/docs/2/", "a.test/en/docs", "docs.a.test/", "b.test/manual")),
    ],
)
def test_a_redirect_to_a_folder_above_does_not_stand_for_its_seed(target, expected):
    assert leads_up("https://a.test/lib/docs/", f"https://{target}") == expected
