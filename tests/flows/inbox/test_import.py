"""`submissions import`. The fake clock stands on 6 March 2041, and the form's zone is Europe/Berlin."""

import json

import pytest
from msgspec.structs import replace

from postfach.importing import tables
from postfach.store import events
from tests.harness.data.example import VISITOR
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import UNREACHABLE, calling

FORM, IP = "acme/www/contact", "203.0.113.7"
AT = "2041-02-20T09:30:00Z"
TYPED = {"email": VISITOR, "message": '=Grüße,\n"zwei"; Zeilen'}
CELL = '"=Grüße,\r\n""zwei""; Zeilen"'
WARNED = CELL.replace("=", "(Security Alert: Suspicious content is detected. See https://example.org for details.) =")
SERVICE = {"ip": IP, "user_agent": "Firefox", "referrer": "https://www.example.com/"}
FILES = {
    "Formspree CSV": f"id,date,email,message\n7,2041-02-20T09:30:00.000000,{VISITOR},{CELL}",
    "Formspree JSON": {"fields": [*TYPED], "submissions": [{"_date": AT[:-1], "_status": {"a": {"b": True}}, **TYPED}]},
    "older Formspree JSON": {"submissions": [{"id": 7, "date": AT[:-1], **TYPED}]},
    "Netlify CSV": f"email,message,ip,user_agent,referrer,created_at\n{VISITOR},{CELL},{IP},Firefox,,{AT}",
    "Netlify JSON": [{"id": "a", "email": VISITOR, "body": "x", "data": TYPED | SERVICE, "created_at": AT}],
    "Basin JSON": [
        {"id": 1, "email": VISITOR, "payload_params": TYPED, "spam": False, "trash": False, "created_at": AT} | SERVICE
    ],
    "Flamingo": f"email,message,Datum\n{VISITOR},{WARNED},2041-02-20T10:30:00+01:00",
    "Excel in German": "\ufeffAnfragen;;\r\nDatum;06.03.2041;\r\n;;\r\nEingang;email;message;IP-Adresse\r\n\r\n"
    f"20.02.2041 10:30;{VISITOR};{CELL};{IP}:443\r\n;;;\r\n",
    "tabs": f"Timestamp\temail\tmessage\tFrom\n2041/02/20 10:30:00 AM GMT+1\t{VISITOR}\t{CELL}\t2001:db8::1, {IP}",
}


@pytest.fixture
def load(postfach, tmp_path):
    def run(content, *options, form=FORM, door=postfach.cli):
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        (tmp_path / "export").write_bytes(text if isinstance(text, bytes) else text.encode())
        return door("submissions", "import", form, tmp_path / "export", *options)

    return run


def counted(**counts):
    return {"imported": 0, "duplicates": 0, "expired": 0, "removed": 0} | counts


def stored(postfach, scope=FORM):
    return postfach.cli("submissions", "list", scope)


@pytest.mark.parametrize("service", FILES)
def test_each_services_row_keeps_its_date_and_fields_once_and_tells_nobody(postfach, load, hook, service):
    postfach.configure(send_confirmation=True)
    receiver = hook("acme")
    assert load(FILES[service]) == counted(imported=1)
    assert load(FILES[service]) == counted(duplicates=1)
    (row,) = stored(postfach)
    assert dict(row["fields"]) == TYPED
    assert row["created_at"] == AT
    assert row["email"] == VISITOR
    assert row["inbox_state"] == "done"
    assert postfach.wait(86400) + receiver.calls + postfach.cli("stats", "acme") == []
    assert IP not in postfach.dump()


@pytest.mark.parametrize(
    ("dates", "options", "first"),
    [
        (["2041-02-03"], [], "2041-02-02T23:00:00Z"),
        (["3.2.41, 10:30 Uhr"], [], "2041-02-03T09:30:00Z"),
        (["Sonntag, 3. März 2041 um 10:30"], [], "2041-03-03T09:30:00Z"),
        (["Feb 3, 2041 1:30 PM"], [], "2041-02-03T12:30:00Z"),
        (["2041-02-03 10:30:00 UTC"], [], "2041-02-03T10:30:00Z"),
        (["03/02/2041 10:30", "13/01/2041 10:30"], [], "2041-02-03T09:30:00Z"),
        (["03/02/2041 10:30", "01/13/2041 10:30"], [], "2041-03-02T09:30:00Z"),
        (["03/02/2041"], ["--date-format", "%d/%m/%Y"], "2041-02-02T23:00:00Z"),
    ],
)
def test_a_date_is_read_as_people_write_it(postfach, load, dates, options, first):
    load("Date;message\n" + "\n".join(f"{date};Hello" for date in dates), *options)
    assert stored(postfach)[0]["created_at"] == first


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("03/02/2041,b", "Line 4: In .*03/02/2041.*, the day or the month may come first.*--date-format"),
        ("13/02/2041,b\n02/14/2041,c", "Line 4: .*--date-format"),
        ("yesterday,b", "Line 4: .*yesterday.* is no date"),
        ("Feb 3,b", "Line 4: .*Feb 3.* is no date"),
        ("02.14.2041,b", "Line 4: .* is no date"),
        ("2041-02-03 10:30 IST,b", "Line 4: .* is no date"),
        (",b", "Line 4: Its date is missing"),
        ("2042-01-01,b", "Line 4: .* cannot be when it was posted"),
        ("2041-02-03,b,c", "Line 4 has 3 cells, and the header 2"),
        ('2041-02-03,"b\n2041-02-04,c', "Line 4 is broken"),
        ("2041-02-03," + "ü" * 70_000, "Line 4: A submission may have"),
    ],
    ids=lambda text: text[:20],
)
def test_a_broken_row_is_named_by_its_line_before_anything_is_stored(postfach, load, rest, cause):
    with pytest.raises(Refused, match=cause):
        load(f'date,message\n2041-02-20,"two\nlines"\n{rest}\n')
    assert stored(postfach) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("date,message\n2041-02-20,Grüße".encode("cp1252"), "not UTF-8.*CSV UTF-8"),
        ('[{"date": "2041-02-20", "a": "Grüße"}]'.encode("cp1252"), "not UTF-8"),
        ("when,message\n2041-02-20,Hello", "--date-column"),
        ("date,Datum,message\n2041-02-20,2041-02-21,Hello", "'date' or 'Datum' may hold the date"),
        (f"id,date,submitted_at\n1,{AT[:-1]},{AT}", "'date' or 'submitted_at' may hold the date"),
        (f"Eingang,Date\n{AT},{AT}", "'Date' or 'Eingang' may hold the date"),
        ('[\n{"date": "2041-02-20"},\n{"date": }]', "Line 3 is broken"),
        ([{"date": AT, "a": 1}, {"a": 2}], "Line 6: Its date is missing"),
        ({"rows": []}, "neither a list"),
        ("date,message\n", "no rows"),
        pytest.param("date" + ",a" * 1000 + "\n2041-02-20,b", "may have 1,000 columns", id="wide"),
        pytest.param([{"date": AT, "a": [1] * 600_000}], "Line 2: A submission may have", id="wide JSON"),
        ("\n", "is empty"),
    ],
)
def test_a_file_that_cannot_be_read_gets_its_cause(load, content, cause):
    with pytest.raises(Refused, match=cause):
        load(content)


def test_a_file_past_the_limit_is_refused_unread(load, monkeypatch):
    monkeypatch.setattr(tables, "MAX_MEGABYTES", 0)
    with pytest.raises(Refused, match="Export shorter periods"):
        load(b"\xff")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("id,date,a\n7,20.02.2041 10:30,b", []),
        ("id,date,submitted_at\n7,2041-01-05,2041-02-20 10:30", []),
        ("id,date,submitted_at\n7,2041-01-05T10:00,2041-02-20 10:30", ["--date-column", "submitted_at"]),
    ],
)
def test_a_table_that_begins_like_formsprees_keeps_its_id_and_its_zone(postfach, load, content, options):
    load(content, *options)
    (row,) = stored(postfach)
    assert (row["created_at"], row["fields"][0]) == (AT, ["id", "7"])


def test_only_a_real_import_is_in_the_change_log(postfach, load):
    for options, entries in ((["--dry-run"], 0), ([], 1)):
        load("date,a\n2041-02-20,b", *options)
        assert [entry["action"] for entry in postfach.cli("audit", "acme")].count("submissions.import") == entries


def test_a_heading_may_hold_a_date(load):
    assert load("date,Termin 01.03.2041\n2041-02-20,ja") == counted(imported=1)


def test_a_forms_own_date_field_stays_a_field(postfach, load):
    load(f"Date,Date\n2041-12-24,{AT}")
    load(f"Termin,Datum\n{AT},morgen", "--date-column", "termin")
    assert sorted(row["fields"] for row in stored(postfach)) == [[["Date", "2041-12-24"]], [["Datum", "morgen"]]]


def test_equal_rows_are_as_many_posts_unless_they_have_one_id_and_a_later_export_adds_only_its_new_ones(load):
    rows = [f"2041-02-20,Hello,{ip}" for ip in (IP, IP, "203.0.113.8")]
    assert load("\n".join(["date,message,ip", *rows])) == counted(imported=3)
    later = ["date,message,ip,phone", "2041-02-20,Hello,,030 1", *rows, rows[0]]
    assert load("\n".join(later)) == counted(imported=2, duplicates=3)
    assert load("Entry ID,date\n1,2041-02-20\n1,2041-02-20\n2,2041-02-20") == counted(imported=2, duplicates=1)


@pytest.mark.parametrize(
    ("name", "value", "is_kept"),
    [
        *((name, "2.4.1.0", True) for name in ("version", "Firmware", "description", "ZIP")),
        *((name, "2.4.1.0", False) for name in ("IP", "clientIp", "user_ip", "IPAddress", "REMOTE_ADDR", "")),
        ("any", "2001:db8::1", False),
    ],
)
def test_four_numbers_are_an_ip_address_only_under_such_a_heading(postfach, load, name, value, is_kept):
    load(f"date,{name},a\n2041-02-20,{value},b")
    assert (value in postfach.dump()) is is_kept


def test_a_corrected_time_zone_doubles_no_row_and_hides_no_new_one(postfach, load):
    first = "date,message\n2041-02-20 10:30,Hello"
    load(first)
    postfach.configure(timezone="America/New_York")
    assert load(f"{first}\n2041-02-20 11:30,Hello") == counted(imported=1, duplicates=1)
    postfach.configure(timezone="UTC")
    assert load(f"{first}\n2041-02-20 11:30,Hello\n2041-02-20 12:30,Hello") == counted(imported=1, duplicates=2)


@pytest.mark.parametrize(
    ("content", "identifier"),
    [
        ("date,message\n2041-02-20 10:30,Hello", "021AS5TZE0H8MJ6Q61DW7K3V4J"),
        ("date,message,version\n2041-02-20 10:30,Hi,2.4.1.0", "021AS5TZE04N114TF1HJ3A6EM4"),
        ("id,date,message\n7,20.02.2041 10:30,Hey", "021AS98V206FX56ZZ5EMHAJQHK"),
    ],
)
def test_a_row_that_0_3_0_has_imported_is_a_duplicate(postfach, load, content, identifier):
    """The ids are those that release 0.3.0 gave these rows."""
    load("date,message\n2041-02-20,Any")
    events.save(replace(events.get(stored(postfach)[0]["id"]), id=identifier, revision=""))
    postfach.configure(timezone="Asia/Tokyo")
    assert load(content) == counted(duplicates=1)


def test_it_says_what_it_skipped_and_what_would_keep_it(postfach, load):
    row = {"payload_params": {"a": 1}, "spam": False, "trash": False, "created_at": AT}
    rows = [row, row | {"trash": True}, row | {"created_at": "2040-03-06T12:00:00Z"}]
    told = load(rows, "--dry-run", door=postfach.printed)
    assert "This would import: 1." in told
    assert f"set retention_days of {FORM} to more than 365" in told
    assert "1, as they are in the service's trash" in told
    assert stored(postfach) == []


def test_spam_stays_spam_and_releasing_it_tells_nobody(postfach, load, hook):
    postfach.configure(send_confirmation=True)
    receiver = hook("acme")
    load(f"date,email,spam\n{AT},{VISITOR},TRUE")
    (row,) = stored(postfach)
    assert row["inbox_state"] == "spam"
    postfach.cli("submissions", "release", row["id"])
    assert postfach.wait(3600) + receiver.calls + postfach.cli("stats", "acme") == []
    assert postfach.stored(row["id"])["inbox_state"] == "done"


def test_our_own_export_adds_nothing_to_its_form_and_is_the_same_in_another(postfach, load):
    postfach.submit(TYPED | {"_state": "Bayern", "-": "'a"})
    postfach.clock.sleep(1)
    postfach.submit({"email": VISITOR})
    postfach.cli("submissions", "spam", stored(postfach)[0]["id"])
    exported = postfach.printed("submissions", "export", FORM)
    assert load(exported)["duplicates"] == 2
    load(exported, form="acme/www/careers")
    for name in ("fields", "created_at", "spam_reason"):
        assert [row[name] for row in stored(postfach, "acme/www/careers")] == [row[name] for row in stored(postfach)]


def test_a_run_that_is_cut_off_is_repeated_and_rows_share_their_round_trips(postfach, load):
    text = "date,email,n\n" + "".join(f"{AT},{number % 20}@example.org,{number}\n" for number in range(198))
    postfach.fail(calling("TransactWriteItems"), lambda: None)
    postfach.fail(calling("TransactWriteItems"), UNREACHABLE)
    with pytest.raises(Refused):
        load(text)
    calls = []
    postfach.interceptors = [lambda call, **_: calls.append(call.operation)]
    assert load(text) == counted(imported=165, duplicates=33)
    assert calls.count("TransactWriteItems") + calls.count("BatchGetItem") == 8
    assert postfach.cli("privacy", "erase", "acme", "7@example.org", "--yes")["submissions"] == 10


PEOPLE = f"date,email\n2041-02-20 10:30,{VISITOR}\n2041-02-20 10:31,bea@example.org\n2041-02-20 10:32,cy@example.org"


def remove_two(postfach):
    postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")
    postfach.cli("submissions", "delete", stored(postfach)[0]["id"])


def test_an_erased_or_deleted_row_stays_out_for_as_long_as_it_would_have_been_kept(postfach, load):
    load(PEOPLE)
    own_export, gone = postfach.printed("submissions", "export", FORM), stored(postfach)[-1]["id"]
    remove_two(postfach)
    assert gone not in postfach.dump()
    postfach.configure(timezone="UTC", retention_days=365)
    assert load(f"{PEOPLE}\n2041-02-21,di@example.org") == counted(imported=1, duplicates=1, removed=2)
    assert load(own_export) == counted(duplicates=1, removed=2)
    assert load(PEOPLE, form="acme/www/careers") == counted(imported=3)
    postfach.clock.sleep(80 * 86400)
    assert load(PEOPLE)["removed"] == 0


def test_an_erased_person_stays_out_also_if_a_cell_or_the_dates_reading_has_changed(postfach, load):
    file = "date,email,status\n" + f"01/02/2041,{VISITOR},unread\n" * 2
    load(file, "--date-format", "%d/%m/%Y")
    postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")
    assert load(file.replace("unread", "read"), "--date-format", "%d/%m/%Y") == counted(removed=2)
    assert load(file, "--date-format", "%m/%d/%Y") == counted(removed=2)


def test_a_restore_still_knows_the_removed_rows(postfach, load, back_up, empty):
    load(PEOPLE)
    remove_two(postfach)
    arguments, restored = back_up(), empty()
    restored.cli("restore", *arguments)
    assert load(PEOPLE, door=restored.cli) == counted(duplicates=1, removed=2)


def test_a_mistaken_import_is_undone_but_for_what_was_answered_erased_or_posted(postfach, load):
    posted = postfach.submit()
    load(file := f"{PEOPLE}\n2041-02-21,di@example.org")
    postfach.cli("privacy", "erase", "acme", "bea@example.org", "--yes")
    postfach.cli("submissions", "reply", answered := stored(postfach)[1]["id"], "--message", "Hello")
    with pytest.raises(Refused, match="--yes"):
        load(file, "--undo")
    assert load(file, "--undo", "--yes") == {"deleted": 2, "kept": 1}
    assert load(postfach.printed("submissions", "export", FORM), "--undo", "--yes")["deleted"] == 0
    assert [row["id"] for row in stored(postfach)] == [posted, answered]
    postfach.configure(timezone="UTC")
    assert load(file) == counted(imported=2, duplicates=1, removed=1)
    assert stored(postfach)[-1]["created_at"] == "2041-02-20T10:30:00Z"
