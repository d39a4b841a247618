import pytest

from tests.harness.users.conversation import Conversation


@pytest.fixture
def enquiry(postfach):
    return Conversation(postfach)
