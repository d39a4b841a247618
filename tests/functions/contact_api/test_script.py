"""What is served of form.js. `tests/browser/test_script.py` runs it."""

from tests.harness.data.example import ORIGIN, URL


def test_the_script_is_small_cacheable_and_safe_on_a_page_of_any_encoding(postfach):
    script = postfach.request("GET", "/form.js", host="abc.execute-api.example.net")
    assert len(script.body) < 24_000
    assert script.body.isascii() is True
    assert script.cookies == []
    assert postfach.calls == []
    assert script.headers["Cache-Control"] == "public, max-age=86400"
    assert f'"urls": ["https://abc.execute-api.example.net", "{URL}"]' in script.text


def test_any_origin_learns_a_forms_limits_and_texts_and_whether_it_may_post(postfach):
    postfach.configure(uploads=True, upload_megabytes=7, formality="informal")
    own, foreign = (
        postfach.request("GET", "/f/contact/settings?_language=de", origin=origin)
        for origin in (ORIGIN, "https://elsewhere.example.net")
    )
    assert own.json["allowed"] is True
    assert foreign.json["allowed"] is False
    assert own.json["megabytes"] == 7
    assert foreign.headers["Access-Control-Allow-Origin"] == "*"
    assert own.json["texts"]["error.required_field_empty"] == "Bitte fülle „{field}“ aus."
    assert "bis zu 7 MB" in own.json["texts"]["error.files_too_big"]
