import pytest

from tests.harness.conversation import Conversation


@pytest.fixture
def enquiry(postfach):
    return Conversation(postfach)
