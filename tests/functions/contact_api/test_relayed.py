"""Posts that a site's own server relays with its key, as the WordPress plugin does."""

import pytest

from tests.harness.data.example import OWNER
from tests.harness.users.admin import Person


def relay(postfach, number, key=None):
    return postfach.post({"message": f"Hello {number}"}, authorization=f"Bearer {key or postfach.key}")


def test_they_need_no_captcha_and_share_no_networks_limit(postfach):
    postfach.configure(captcha=True, posts_per_10_minutes=2)
    assert [relay(postfach, number).status for number in range(4)] == [200] * 4
    assert [mail.to for mail in postfach.run()] == [OWNER] * 4


def test_the_forms_daily_limit_holds_for_them_and_strangers_cannot_use_it_up(postfach):
    postfach.configure(posts_per_day=2)
    assert [postfach.post({"n": n}, ip=f"198.51.100.{n}").status for n in range(3)] == [200, 200, 429]
    assert [relay(postfach, number).status for number in range(3)] == [200, 200, 429]


def test_a_block_of_the_servers_network_does_not_silence_them(postfach):
    postfach.cli("blocks", "add", "acme", "--ip-hash", postfach.stored(postfach.submit())["ip_hash"])
    relayed = relay(postfach, 1).json["id"]
    postfach.run()
    assert postfach.stored(relayed)["spam_reason"] is None
    assert 'value="network"' not in Person.invited(postfach).get(f"/admin/inbox/{relayed}").text


@pytest.mark.parametrize("words", [["acme/shop"], ["acme/www", "--can", "read"]])
def test_another_key_is_refused_and_the_overview_says_so(postfach, words):
    key = postfach.cli("api-keys", "create", *words)
    answer = relay(postfach, 1, key["key"])
    assert answer.status == 403
    assert "key" in answer.json["error"]
    assert key["id"] in Person.invited(postfach).get("/admin").text


def test_a_revoked_or_unknown_key_is_refused(postfach):
    postfach.cli("api-keys", "revoke", postfach.key.split("_")[1])
    assert relay(postfach, 1).status == 403
    assert relay(postfach, 1, "pf_unknown").status == 403
