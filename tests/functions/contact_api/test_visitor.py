"""Who wrote, whatever the form calls its fields."""

from tests.harness.data.example import OWNER, VISITOR

OTHER = "bea@example.org"


def test_the_address_is_found_by_its_rule(postfach):
    postfach.configure(posts_per_10_minutes=100)
    says_so = ("your-email", "contact[email]", "E-Mail-Adresse", "replyto", "Courriel", "correo", "Sähköposti")
    for fields, expected in [
        *(({name: VISITOR, "cousin": OTHER}, VISITOR) for name in says_so),
        ({"field-2": f" {VISITOR} ", "message": f"Ask {OTHER} too"}, VISITOR),
        ({"your-email": VISITOR, "confirm-email": VISITOR.upper()}, VISITOR),
        ({"_replyto": "email", "email": VISITOR}, VISITOR),
        ({"email": VISITOR, "colleague_email": OTHER}, VISITOR),
        ({"email_consent": "yes", "q1": VISITOR, "to_email": OWNER.upper()}, VISITOR),
        ({"q1": VISITOR, "_cc": OTHER, "CC": OTHER, "ccemail": OTHER, "bot-field": OTHER}, VISITOR),
        ({"your-email": VISITOR, "colleague_email": OTHER}, None),
        ({"q1": VISITOR, "q2": OTHER}, None),
        ({"recipient": OTHER, "to": OTHER, "bcc": OTHER, "desk": OWNER}, None),
        ({"your-email": "none"}, None),
    ]:
        assert postfach.stored(postfach.submit(fields))["email"] == expected, fields


def test_the_named_fields_win_and_are_checked(postfach):
    postfach.configure(email_field="q7", name_field="q6", required=["email"], send_confirmation=True)
    assert postfach.post({"q7": "none", "email": OTHER}).errors == [("TYPE_EMAIL", "q7")]
    assert postfach.post({"q7": "", "a": "b"}).errors == [("REQUIRED_FIELD_EMPTY", "email")]
    postfach.submit({"email": OTHER, "name": "Bea", "q6": "Ada", "Q7": VISITOR})
    mails = {mail.to: mail for mail in postfach.run()}
    assert mails.keys() == {OWNER, VISITOR}
    assert mails[OWNER].mailbox("Reply-To") == ("Ada", VISITOR)


def test_the_name_is_found_whole_or_in_parts(postfach):
    for fields, expected in [
        ({"your-name": "Ada King"}, "Ada King"),
        ({"company[name]": "Acme", "contact[fullName]": "Ada King"}, "Ada King"),
        ({"last_name": "King", "firstName": "Ada"}, "Ada King"),
        ({"Vorname": "Ada", "Name": "King"}, "Ada King"),
        ({"Prénom": "Ada", "Nom": "King"}, "Ada King"),
        ({"nombre": "Ada", "apellidos": "King"}, "Ada King"),
        ({"wpforms[fields][0][first]": "Ada", "wpforms[fields][0][last]": "King"}, "Ada King"),
        ({"name": "Ada King", "first-name": "Ada"}, "Ada King"),
        ({"Nachname": "King"}, "King"),
        ({"form-name": "contact", "company_name": "Acme", "username": "ak", "_name": "x"}, ""),
    ]:
        postfach.submit({**fields, "email": VISITOR})
        assert postfach.run()[-1].mailbox("Reply-To")[0] == expected, fields
