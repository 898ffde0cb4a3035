from crawler_lib.fetcher.http.messages import Reply
from crawler_lib.fetcher.login.redaction import Redactor
from crawler_lib.records.rows import Header
from crawler_lib.settings.access import Access, keyring_of


def test_a_short_secret_goes_where_it_stands_alone_and_a_short_user_name_stays():
    access = Access(login="/in", form={"user": "${LAKECRAWL_SECRET_USER}", "pin": "${LAKECRAWL_SECRET_PIN}"})
    keyring = keyring_of(
        {"http://a.test": access}, None, {"LAKECRAWL_SECRET_USER": "admin", "LAKECRAWL_SECRET_PIN": "4711"}
    )
    reply = Reply(0, headers=[Header("x-echo", "pin=4711")], body=b"admin: 4711. ?a%3D4711%26 47110 0.4711 4711.5")
    Redactor(keyring.origins["http://a.test"].secrets).clean(reply)
    assert (reply.headers[0].value, reply.body) == (
        "pin=removed",
        b"admin: removed. ?a%3Dremoved%26 47110 0.4711 4711.5",
    )
