"""Cognito's users. It knows their passwords and second factors."""

import contextlib
from functools import cached_property
from typing import TYPE_CHECKING, cast

from postfach.transport.aws import Clients

if TYPE_CHECKING:
    from types_boto3_cognito_idp import CognitoIdentityProviderClient


class UserPool:
    def __init__(self, clients: Clients, identifier: str) -> None:
        self._clients, self._id = clients, identifier

    @cached_property
    def _client(self) -> "CognitoIdentityProviderClient":
        return cast("CognitoIdentityProviderClient", self._clients.create("cognito-idp"))

    def invite(self, email: str) -> str:
        """Renews an invitation that was not used. Gives Cognito's id for the person."""
        client, pool = self._client, self._id
        try:
            client.admin_create_user(
                UserPoolId=pool,
                Username=email,
                UserAttributes=[{"Name": "email", "Value": email}, {"Name": "email_verified", "Value": "true"}],
                DesiredDeliveryMediums=["EMAIL"],
            )
        except client.exceptions.UsernameExistsException:
            if client.admin_get_user(UserPoolId=pool, Username=email)["UserStatus"] == "FORCE_CHANGE_PASSWORD":
                client.admin_create_user(
                    UserPoolId=pool, Username=email, MessageAction="RESEND", DesiredDeliveryMediums=["EMAIL"]
                )
        attributes = client.admin_get_user(UserPoolId=pool, Username=email)["UserAttributes"]
        return next(attribute["Value"] for attribute in attributes if attribute["Name"] == "sub")

    def set_password(self, email: str, password: str) -> None:
        self._client.admin_set_user_password(UserPoolId=self._id, Username=email, Password=password, Permanent=True)

    def remove(self, email: str) -> None:
        with contextlib.suppress(self._client.exceptions.UserNotFoundException):
            self._client.admin_delete_user(UserPoolId=self._id, Username=email)
