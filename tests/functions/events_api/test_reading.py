"""The read API."""

import pytest

from tests.harness.data.example import COMPOSED, URL, VISITOR
from tests.harness.data.messages import MULTIPART, multipart


@pytest.fixture
def read(postfach):
    key = postfach.cli("api-keys", "create", "acme/www", "--can", "read")["key"]

    def get(path=""):
        return postfach.api("GET", f"submissions{path}", key=key)

    get.key = key
    return get


def ids(answer):
    return [row["id"] for row in answer.json["data"]]


def test_it_pages_through_the_sites_own_submissions_without_spam(postfach, read):
    posts = []
    for _ in range(3):
        postfach.clock.sleep(10)
        posts.insert(0, postfach.submit())
    hidden = [
        postfach.submit({"a": "b", "_gotcha": "x"}),
        postfach.submit(form="other"),
        postfach.send("password.changed"),
    ]
    postfach.cli("submissions", "done", posts[1])
    first = read("?limit=2&form=contact&state=")
    last = read(f"?limit=1&cursor={first.json['next_cursor']}")
    assert ids(first) + ids(last) == posts
    assert last.json["next_cursor"] is None
    assert ids(read("?state=done")) == [posts[1]]
    assert ids(read("?state=open")) == posts[::2]
    assert ids(read(f"?since={first.json['data'][1]['created_at'].replace('Z', '+00:00')}")) == posts[:2]
    assert [read(f"/{one}").status for one in hidden] == [404] * 3
    postfach.clock.sleep(400 * 86400)
    assert ids(read()) == []
    assert read(f"/{posts[0]}").status == 404


def test_a_submission_has_its_fields_and_links_to_its_files(postfach, read):
    postfach.configure(uploads=True)
    fields = [("email", VISITOR), ("name", "Ada"), ("topic", "a"), ("topic", "b")]
    post = postfach.submit(multipart(fields, [("cv", "cv.pdf", b"PDF")]), content_type=MULTIPART)
    shown = read(f"/{post}").json
    assert shown["tenant"] == "acme"
    assert shown["site"] == "www"
    assert shown["form"] == "contact"
    assert shown["name"] == "Ada"
    assert shown["fields"] == {"email": VISITOR, "name": "Ada", "topic": ["a", "b"]}
    assert postfach.request("GET", shown["files"][0]["url"].removeprefix(URL)).download().body == b"PDF"


def test_a_page_of_long_posts_ends_early_and_a_wrong_query_is_refused(postfach, read):
    postfach.configure(posts_per_10_minutes=100)
    posts = {postfach.submit({"message": f"{n} " + "я" * 20_000}) for n in range(20)}
    first = read()
    assert len(ids(first)) == 17
    assert {*ids(first), *ids(read(f"?cursor={first.json['next_cursor']}"))} == posts
    wrong = ["limit=0", "limit=x", "state=spam", "cursor=1", "since=today", "form=other", "from=contact"]
    assert [read(f"?{query}").status for query in wrong] == [422] * len(wrong)
    fields = [read(f"?{query}").errors[0][1] for query in wrong]
    assert fields == ["limit", "limit", "state", "cursor", "since", "form", None]
    assert "cursor must be the next_cursor" in read("?cursor=x").text


def test_a_key_either_sends_or_reads(postfach, read):
    assert postfach.api("GET", "submissions").status == 403
    assert postfach.api("POST", "events", {}, read.key).status == 403
    refused = postfach.emails(COMPOSED, key=read.key)
    assert refused.status == 401
    assert refused.json["name"] == "restricted_api_key"


def test_a_blocked_post_is_not_given_before_the_handler_has_run_either(postfach, read):
    postfach.cli("blocks", "add", "acme", "--word", "casino")
    blocked, real = postfach.submit({"message": "casino"}), postfach.submit()
    assert ids(read()) == [real]
    assert read(f"/{blocked}").status == 404
    postfach.run()
    postfach.cli("submissions", "release", blocked)
    assert read(f"/{blocked}").status == 200


@pytest.mark.parametrize("trap", [{"_gotcha": "x"}, {}], ids=["suspected", "marked"])
@pytest.mark.parametrize("words", [["release"], ["reply", "--message", "Gladly"]], ids=["released", "answered"])
def test_polling_finds_a_post_when_it_comes_out_of_the_spam(postfach, read, trap, words):
    def poll(query=""):
        return read(f"?since={polled_at:%FT%TZ}{query}")

    post = postfach.submit({"email": VISITOR} | trap)
    postfach.run()
    postfach.cli("submissions", "spam", post)
    postfach.clock.sleep(3600)
    polled_at, newer = postfach.clock.now(), postfach.submit()
    postfach.cli("submissions", *words, post)
    assert ids(poll()) == [newer, post]
    assert ids(poll(f"&cursor={poll('&limit=1').json['next_cursor']}")) == [post]
    assert ids(poll(f"&cursor={post}")) == []
    assert ids(poll("&form=careers")) == []
    postfach.clock.sleep(1)
    polled_at = postfach.clock.now()
    assert ids(poll()) == []
