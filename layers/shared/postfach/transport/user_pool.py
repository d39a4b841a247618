"""The admin's users in Cognito, which stores their passwords and second factors."""

import contextlib
import secrets
from functools import cached_property, partial
from typing import TYPE_CHECKING, cast

from postfach.domain.errors import Invalid
from postfach.transport.aws import Clients

if TYPE_CHECKING:
    from types_boto3_cognito_idp import CognitoIdentityProviderClient

# The kinds of characters in a first password, without those that are easily taken for each other.
_KINDS = ("ABCDEFGHJKLMNPQRSTUVWXYZ", "abcdefghijkmnpqrstuvwxyz", "23456789")


class UserPool:
    def __init__(self, clients: Clients, identifier: str) -> None:
        self._clients, self._id = clients, identifier

    @cached_property
    def _client(self) -> "CognitoIdentityProviderClient":
        return cast("CognitoIdentityProviderClient", self._clients.create("cognito-idp"))

    def invite(self, email: str, renew: bool) -> tuple[str, str | None]:
        """Invites a person who has no login. With `renew`, an invitation that was not used gets a new password.

        Returns Cognito's id for the person, and the first password if one was mailed.
        """
        password = _first_password()
        try:
            is_mailed = self._mail_invitation(email, password, renew)
        except self._client.exceptions.LimitExceededException:
            raise Invalid("user.cognito_limit") from None
        return self._user(email)[0], password if is_mailed else None

    def active(self, email: str) -> str | None:
        """A user's Cognito id, or None if they have no login or have not yet used their invitation."""
        with contextlib.suppress(self._client.exceptions.UserNotFoundException):
            subject, is_invited = self._user(email)
            return None if is_invited else subject
        return None

    def set_password(self, email: str, password: str) -> None:
        self._client.admin_set_user_password(UserPoolId=self._id, Username=email, Password=password, Permanent=True)

    def remove(self, email: str) -> None:
        with contextlib.suppress(self._client.exceptions.UserNotFoundException):
            self._client.admin_delete_user(UserPoolId=self._id, Username=email)

    def _mail_invitation(self, email: str, password: str, renew: bool) -> bool:
        create = partial(
            self._client.admin_create_user,
            UserPoolId=self._id,
            Username=email,
            DesiredDeliveryMediums=["EMAIL"],
            TemporaryPassword=password,
        )
        try:
            create(UserAttributes=[{"Name": "email", "Value": email}, {"Name": "email_verified", "Value": "true"}])
        except self._client.exceptions.UsernameExistsException:
            if not (renew and self._user(email)[1]):
                return False
            create(MessageAction="RESEND")
        return True

    def _user(self, email: str) -> tuple[str, bool]:
        """Cognito's id for a person, and whether they have yet to use their invitation."""
        user = self._client.admin_get_user(UserPoolId=self._id, Username=email)
        subject = next(attribute["Value"] for attribute in user["UserAttributes"] if attribute["Name"] == "sub")
        return subject, user["UserStatus"] == "FORCE_CHANGE_PASSWORD"


def _first_password() -> str:
    """Makes a temporary password.

    Cognito's own may contain `<` or `&`, which it puts into the invitation's HTML unescaped.
    """
    return "-".join("".join(secrets.choice(kind) for _ in range(7)) for kind in _KINDS)
