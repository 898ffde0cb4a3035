"""One host's rules, with a clock of our own."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.fetcher.host_queue import HostQueue
from crawler_lib.fetcher.http.messages import Reply
from crawler_lib.fetcher.outage import OutageDetector
from crawler_lib.fetcher.shared_limits import SharedLimits
from crawler_lib.records.hosts import FileCopy, Host
from crawler_lib.records.rows import Header
from crawler_lib.records.work import Assignment
from crawler_lib.settings.access import Keyring
from crawler_lib.settings.model import Settings
from tests.support.slots import assignments

START = 1_000_000.0


class Drive:
    """Plays a host's rounds. `answer` maps a path to a status, or to a status with headers and a body."""

    def __init__(self, paths, answer, chance=0.0, **settings):
        (work,) = assignments([path if "://" in path else f"http://a.test{path}" for path in paths])
        self.state, self.entries = work.state, {one.key: one for one in work.entries}
        self.state.tdm = [
            FileCopy(origin, "", 1e12) for origin in ("http://a.test", "https://a.test", "http://a.test:81")
        ]
        self.answer, self.chance, self.settings = answer, chance, Settings(**settings)
        self.now, self.log = START, []

    def round(self, most_requests=100):
        queued = [one for one in self.entries.values() if one.status == "queued"]
        self.now = max(self.now, self.state.next_allowed_at or 0)
        queue = HostQueue(Assignment(self.state, queued), self.settings, Keyring(), 1, self.now, lambda: self.chance)
        for _ in range(most_requests):
            if not (request := queue.next_request(self.now)) or queue.ready_at > self.now + 60:
                break
            self.now = max(self.now, queue.ready_at)
            queue.begin(request)
            path = request.url.removeprefix("http://a.test")
            self.log.append((self.now - START, path))
            answer = self.answer(path)
            status, headers, body = answer if isinstance(answer, tuple) else (answer, {}, b"")
            fields = [Header(*field) for field in headers.items()]
            queue.record(
                request, Reply(self.now, self.now, 0, "127.0.0.1", status, fields, body if status == 200 else None)
            )
        self.state.pages += sum(one.status == "fetched" for one in queue.outcomes)
        self.entries |= {one.key: one for one in queue.outcomes}
        return self

    @property
    def rows(self):
        return [(one.status, one.attempts) for one in self.entries.values()]


def but_robots(status):
    return lambda path: 404 if path == "/robots.txt" else status


def test_jitter_adds_up_to_half_a_second():
    assert Drive(["/a", "/b"], but_robots(200), chance=0.999).round().log[1][0] - 1.4995 < 1e-6
    assert [at for at, _ in Drive(["/a", "/b"], but_robots(200), chance=0.5).round().log] == [0, 1.25, 2.5]


def test_five_failures_park_the_host_and_then_each_doubles_it():
    drive = Drive([f"/{n}" for n in range(9)], but_robots(503)).round()
    assert [at for at, _ in drive.log] == [0, 1, 2, 4, 8, 16]
    assert [at for at, _ in drive.round().round().log[6:]] == [316, 916]
    assert {status for status, _ in drive.rows} == {"queued"}


def test_a_broken_page_goes_to_the_back_and_dies_after_five_rounds_without_parking_its_host():
    drive = Drive(["/broken", "/a"], lambda path: 500 if path == "/broken" else 200).round()
    assert [path for _, path in drive.log] == ["/robots.txt", "/broken", "/a", "/broken", "/broken"]
    assert drive.rows == [("queued", 1), ("fetched", 0)]
    assert drive.round().round().round().round().rows == [("failed", 5), ("fetched", 0)]
    assert drive.now - START < 60


def test_429_costs_no_attempt_and_retry_after_holds_the_host():
    drive = Drive(["/a", "/b"], but_robots((429, {"retry-after": "3600"}, b""))).round()
    assert drive.rows == [("queued", 0), ("queued", 0)]
    assert (len(drive.log), drive.state.next_allowed_at - START) == (2, 3601)


def test_a_failing_robots_file_costs_its_urls_nothing():
    drive = Drive(["/a"], lambda path: 503).round()
    assert drive.log == [(at, "/robots.txt") for at in (0, 1, 3, 7, 15)]
    assert drive.rows == [("queued", 0)]


def test_each_origin_has_its_own_robots_file_and_a_dead_one_holds_up_no_other():
    drive = Drive(["https://a.test/x", "/a"], lambda path: 503 if path.startswith("https") else 200).round()
    assert drive.rows == [("queued", 0), ("fetched", 0)]


def test_robots_is_kept_for_a_day():
    drive = Drive(["/a", "/b", "/c"], but_robots(200)).round(2).round(1)
    drive.now += 86_400
    assert [path for _, path in drive.round().log] == ["/robots.txt", "/a", "/b", "/robots.txt", "/c"]


def test_a_crawl_delay_of_a_day_still_lets_a_redirect_reach_its_page():
    answers = {"/robots.txt": (200, {}, b"User-agent: *\nCrawl-delay: 86400"), "/a": (302, {"location": "/b"}, b"")}
    drive = Drive(["/a"], lambda path: answers.get(path, 200)).round().round().round().round()
    assert drive.log == [(0, "/robots.txt"), (86_400, "/a"), (172_800, "/robots.txt"), (259_200, "/b")]


def test_a_raised_delay_counts_from_the_last_request():
    drive = Drive(["/a", "/b"], but_robots(200)).round(2)
    drive.settings = Settings(hosts={"a.test": {"delay_s": 30}})
    assert drive.round().log[-1] == (31, "/b")


def test_a_hosts_own_page_limit():
    drive = Drive(["/a", "/b"], but_robots(200), hosts={"a.test": {"max_pages": 1}}).round()
    assert [one.reason for one in drive.entries.values()] == [None, "host_page_limit"]


ANSWERS = st.sampled_from(
    [200, 404, 403, 429, 503, (200, {}, b"User-agent: *\nCrawl-delay: 3\nDisallow: /b")]
    + [(code, {"location": to}, b"") for code in (301, 302) for to in ("/a", "/b", "https://a.test/a", "/robots.txt")]
)


@given(st.lists(ANSWERS, min_size=60, max_size=60), st.integers(1, 9))
def test_whatever_a_host_answers_it_is_not_rushed_and_a_round_costs_one_attempt(answers, round_length):
    left = iter(answers)
    drive = Drive(["/a", "/b", "/c"], lambda path: next(left))
    for number in range(1, 7):
        drive.round(round_length)
        assert all(attempts <= number for _, attempts in drive.rows)
    assert drive.log[0][1] == "/robots.txt"
    assert all(later[0] - earlier[0] >= 1 for earlier, later in zip(drive.log, drive.log[1:], strict=False))
    assert all(one.reason for one in drive.entries.values() if one.status not in ("queued", "fetched"))


def test_an_address_or_a_domain_sees_ten_requests_a_second():
    def turns(hosts, slots=1, shares=None):
        limits = SharedLimits(10, slots, shares or {})
        return [round(limits.take_turn(Host("h", domain), address, 1, 0), 3) for domain, address in hosts]

    assert turns([("a", "1"), ("b", "1"), ("c", "1"), ("d", "2")]) == [0, 0.1, 0.2, 0]
    assert turns([("a", "1"), ("a", "2"), ("a", "3")]) == [0, 0.1, 0.2]
    assert turns([("a", "1"), ("b", "1")], slots=4) == [0, 0.4]
    assert turns([("a", "1"), ("b", "1")], slots=4, shares={"1": 0.5}) == [0, 0.2]


def test_only_healthy_servers_that_fall_silent_together_prove_an_outage():
    def outage(hosts, answer_after=None):
        watch = OutageDetector()
        for number, host in enumerate(hosts):
            watch.observe(host, Reply(100 + number, error="timeout"))
            if number == answer_after:
                watch.observe(host, Reply(100 + number, http_status=200))
        return watch.outage

    well = [Host(f"h{n}", "d", address=f"127.0.0.{n}", pages=5) for n in range(12)]
    assert "fell silent" in outage(well)
    assert outage(well, answer_after=5) is None
    assert outage([replace(host, pages=0) for host in well]) is None
    assert outage([replace(host, address="127.0.0.1") for host in well]) is None


def test_a_slow_host_gets_past_its_tdmrep_file_one_request_a_round():
    for answer in ((302, {"location": "/elsewhere"}, b""), (429, {"retry-after": "7200"}, b"")):
        answers = {"/robots.txt": (200, {}, b"User-agent: *\nCrawl-delay: 100"), "/a": 200}
        drive = Drive(["/a"], lambda path, answers=answers, answer=answer: answers.get(path, answer))
        drive.state.tdm = []
        for _ in range(9):
            drive.round()
        assert drive.log[-1][1] == "/a"
