"""`wp_mail` in Debian's WordPress, with the plugin."""

import re
import shutil

import pytest

from tests.clients.running import PDF, PLUGIN, STORED, copies, hang, titled

OWN = ("Bäckerei", "post@shop.example.com")
SEND = "return wp_mail('ada@example.org', 'Any', 'Hi');"


def test_a_password_reset_arrives_with_a_key_that_works(wordpress, dev):
    assert wordpress("return retrieve_password('ada');").returned is True
    mail = titled(dev, "Password Reset")
    assert mail.mailbox("From") == OWN
    assert mail.message["Reply-To"] is None
    key = re.search(r"key=(\w+)", mail.text)[1]
    assert wordpress(f"return check_password_reset_key('{key}', 'ada')->user_login;").returned == "ada"


def test_files_cc_and_bcc_arrive_and_nobody_sees_the_bcc(wordpress, dev, tmp_path):
    (file := tmp_path / "Rechnung März.pdf").write_bytes(PDF)
    headers = "['Cc: cy@example.org', 'Bcc: hidden@example.org', 'Content-Type: text/html']"
    sent = wordpress(f"return wp_mail('Bea Groß <bea@example.org>', 'Größe', '<p>Grüße</p>', {headers}, ['{file}']);")
    assert sent.returned is True
    for mail in copies(dev, "Größe", 3):
        assert mail.mailbox("To") == ("Bea Groß", "bea@example.org")
        assert mail.message["Cc"] == "cy@example.org"
        assert mail.html.strip() == "<p>Grüße</p>"
        assert mail.files == [("Rechnung März.pdf", PDF)]
        assert b"hidden@" not in mail.raw


def test_a_visitors_from_becomes_the_reply_to_and_the_sites_own_stays(wordpress, dev):
    wordpress("""
        wp_mail('ada@example.org', 'From a visitor', 'Hi', 'From: Vera <vera@example.net>');
        wp_mail('ada@example.org', 'From billing', 'Hi', 'From: Billing <billing@shop.example.com>');
    """)
    visitors, own = titled(dev, "From a visitor"), titled(dev, "From billing")
    assert visitors.mailbox("From") == OWN
    assert visitors.mailbox("Reply-To") == ("Vera", "vera@example.net")
    assert own.mailbox("From") == ("Billing", "billing@shop.example.com")
    assert own.message["Reply-To"] is None


def test_the_sender_that_wordpress_makes_up_is_no_reply_to(wordpress, dev):
    wordpress("wp_mail('ada@example.org', 'Made up', 'Hi');", WP_HOME="https://www.blog.example.net")
    assert titled(dev, "Made up").message["Reply-To"] is None


@pytest.mark.parametrize("has_file", [False, True])
def test_a_multipart_body_of_the_callers_own_arrives(wordpress, dev, tmp_path, has_file):
    (file := tmp_path / "a.pdf").write_bytes(PDF)
    html, subject = "<p class=a>Grüße</p>" * 100, f"Zwei Stücke {has_file}"
    body = rf"--b\nContent-Type: text/plain\n\nPlain\n--b\nContent-Type: text/html; charset=utf-8\n\n{html}\n--b--\n"
    rest = """'Content-Type: multipart/alternative; boundary="b"'""" + (f", ['{file}']" if has_file else "")
    assert wordpress(f"""wp_mail('ada@example.org', '{subject}', "{body}", {rest});""").failures == []
    mail = titled(dev, subject)
    assert (mail.text, mail.html) == ("Plain", html)
    assert mail.files == ([("a.pdf", PDF)] if has_file else [])


def test_a_plugins_own_headers_and_a_customers_typo_cost_no_mail(wordpress, dev):
    headers = """[
        'Message-ID: <order-1@shop.example.com>', 'Date: Mon, 07 Jan 2030 10:00:00 +0000',
        'Content-Transfer-Encoding: 8bit', 'Reply-To: hans.@example.org',
    ]"""
    assert wordpress(f"return wp_mail('ada@example.org', 'Order 1', str_repeat('ü', 900), {headers});").returned is True
    mail = titled(dev, "Order 1")
    assert mail.text.strip() == "ü" * 900
    assert mail.message.get_all("Message-ID") == ["<order-1@shop.example.com>"]
    assert mail.message["Reply-To"] is None


def test_mails_of_one_request_share_nothing_also_after_a_failure(scripted, wordpress):
    scripted.answers = [422, STORED, STORED]
    sent = wordpress("""return [
        wp_mail('first@example.org', 'One', 'Hi', 'Bcc: hidden@example.org'),
        wp_mail('ada@example.org', 'Two', 'Hi'),
        wp_mail('ada@example.org', 'Two', 'Hi'),
    ];""")
    assert sent.returned == [False, True, True]
    assert len({call.headers["Idempotency-Key"] for call in scripted.calls}) == 3
    assert b"first@" not in scripted.calls[1].body
    assert b"hidden@" not in scripted.calls[1].body


def test_another_plugins_mailer_gives_way_and_its_changes_to_the_mail_stay(wordpress, dev):
    sent = wordpress("""
        require ABSPATH . WPINC . '/PHPMailer/PHPMailer.php';
        require ABSPATH . WPINC . '/PHPMailer/Exception.php';
        $GLOBALS['phpmailer'] = new class extends PHPMailer\\PHPMailer\\PHPMailer {
            public $own = 1;
            public function send() { return false; }
        };
        add_action('phpmailer_init', function ($mailer) {
            $mailer->isSendmail();
            $mailer->addCustomHeader('X-Shop', 'yes');
        }, 999);
        return wp_mail('ada@example.org', 'Beside a plugin', 'Hi');
    """)
    assert sent.returned is True
    assert titled(dev, "Beside a plugin").message["X-Shop"] == "yes"


def test_it_works_as_an_ordinary_plugin_too(wordpress, dev, tmp_path):
    shutil.copy(PLUGIN, tmp_path)
    folders = {"WP_PLUGIN_DIR": str(tmp_path), "WPMU_PLUGIN_DIR": str(tmp_path / "none")}
    admin = "require_once ABSPATH . 'wp-admin/includes/plugin.php';"
    assert wordpress(f"{admin} return activate_plugin('postfach.php');", **folders).returned is None
    wordpress(f"{admin} deactivate_plugins('postfach.php'); wp_mail('ada@example.org', 'Activated', 'Hi');", **folders)
    assert titled(dev, "Activated").mailbox("From") == OWN


def test_a_timeout_and_a_429_are_repeated_with_one_idempotency_key(scripted, wordpress):
    scripted.answers = [hang, 429, STORED]
    sent = wordpress("add_filter('http_request_args', fn ($request) => ['timeout' => 1] + $request);" + SEND)
    assert sent.returned is True
    assert len(scripted.calls) == 3
    assert len({(call.headers["Idempotency-Key"], call.body) for call in scripted.calls}) == 1


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([(503, b'{"message": "Service Unavailable"}')] * 3, "503: Service Unavailable"),
        ([(413, b'{"message": "Request Entity Too Large"}')], "413: Request Entity Too Large"),
        ([(200, b"<html>")], "Check POSTFACH_URL"),
        ([(307, {"Location": "/elsewhere"})], "307"),
    ],
)
def test_a_mail_that_was_not_stored_fails_with_its_cause(scripted, wordpress, answers, cause):
    scripted.answers = [*answers, STORED]
    sent = wordpress(SEND)
    assert sent.returned is False
    assert sent.successes == 0
    assert cause in sent.failures[0]
    assert cause in sent.log
    assert len(scripted.calls) == len(answers)


def test_a_file_that_is_too_large_fails_the_mail_with_the_limit(wordpress, tmp_path):
    (file := tmp_path / "large.pdf").write_bytes(bytes(3_400_000))
    sent = wordpress(f"return wp_mail('ada@example.org', 'Large', 'Hi', '', ['{file}']);")
    assert sent.returned is False
    assert "413" in sent.failures[0]


@pytest.mark.parametrize("name", ["POSTFACH_URL", "POSTFACH_KEY", "POSTFACH_FROM"])
def test_a_missing_constant_fails_the_mail_and_is_shown_to_administrators(wordpress, name):
    notices = "wp_set_current_user(1); ob_start(); do_action('admin_notices'); return ob_get_clean();"
    sent = wordpress("wp_mail('ada@example.org', 'Any', 'Hi');" + notices, **{name: None})
    assert name in sent.failures[0]
    assert name in sent.returned
