import pytest
from deltalake import QueryBuilder

from crawler_lib.frontier import seed_views
from crawler_lib.tables.sql import for_deltalake, literal
from crawler_lib.web.url_secrets import without_secrets


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("?access_token=abc", ""),
        ("?a=1&api_key=k&b=2&password=p&z=3", "?a=1&b=2&z=3"),
        ("?X-Amz-Credential=c&X-Amz-Signature=s&id=7", "?id=7"),
        ("?id=7&token=s3cr3tvalue", "?id=7"),
        ("?sessionToken=a&clientSecret=b&AWSAccessKeyId=c&subscription-key=d&key=AIzaSyabc", ""),
        *((query, query) for query in ("?ticket=123456", "?token=ethereum", "?signature=Ms-123", "?id_key=42")),
        *((query, query) for query in ("", "?key=chapter-one", "?token=if", "?author=ann", "?q=access_token=x")),
    ],
)
def test_python_and_sql_take_out_the_same_parameters(query, expected):
    url = f"https://a.test/p{query}"
    result = QueryBuilder().execute(for_deltalake(f"select {seed_views.without_secrets(literal(url))} as url"))
    assert without_secrets(url) == result.read_all()["url"].to_pylist()[0] == f"https://a.test/p{expected}"
