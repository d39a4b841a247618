import pytest
from email_validator import validate_email
from hypothesis import given
from hypothesis import strategies as st

from postfach.domain import address

COMMON = (
    r"[A-Za-z0-9_+-]{1,20}(\.[A-Za-z0-9_+-]{1,20}){0,2}@([a-z0-9]{1,20}(-[a-z0-9]{1,20}){0,2}\.){1,2}(com|net|[a-z]{2})"
)


@pytest.mark.slow
@given(st.from_regex(COMMON, fullmatch=True))
def test_a_common_address_is_taken_and_keeps_the_letter_case_of_its_local_part(typed):
    checked = validate_email(typed, check_deliverability=False, allow_smtputf8=False, strict=True)
    assert address.Address.parse(typed) == f"{typed.partition('@')[0]}@{checked.ascii_domain}"
