"""OAuth's code flow with PKCE, against Cognito's managed login.

oauthlib would replace only the building of two requests, and refuses the emulator's plain HTTP.
"""

import base64
import hashlib
import hmac
import json
from functools import cache
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen

import jwt

from postfach.foundation import topology
from postfach.foundation.topology import Environment

_TIMEOUT_SECONDS = 8
_LEEWAY_SECONDS = 60
# Only these error codes are logged, as a stranger can write anything into the callback's URL.
_OAUTH_ERRORS = {
    "access_denied",
    "invalid_client",
    "invalid_grant",
    "invalid_request",
    "invalid_scope",
    "server_error",
    "unauthorized_client",
    "unsupported_grant_type",
}


class LoginFailed(Exception):
    """A login did not succeed. `kind` says why, and may be logged, as it holds nothing of the person or the token."""

    def __init__(self, kind: str) -> None:
        super().__init__(kind)
        self.kind = kind


def refusal(error: str) -> LoginFailed:
    return LoginFailed(f"cognito_{error if error in _OAUTH_ERRORS else 'error'}")


def login_url(environment: Environment, state: str, verifier: str, language: str) -> str:
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=").decode()
    asked = {"response_type": "code", "scope": "openid email", "state": state, "nonce": state, "lang": language}
    proof = {"code_challenge": challenge, "code_challenge_method": "S256"}
    return f"{environment.login_url}/oauth2/authorize?{urlencode(_client(environment) | asked | proof)}"


def logout_url(environment: Environment) -> str:
    asked = {"client_id": environment.login_client, "logout_uri": environment.url + topology.LOGGED_OUT}
    return f"{environment.login_url}/logout?{urlencode(asked)}"


def identify(environment: Environment, code: str, state: str, verifier: str) -> tuple[str, str]:
    """Exchanges the login code for an ID token, verifies that, and returns its `sub` and `email` claims."""
    form = urlencode(
        _client(environment) | {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
    )
    try:
        with urlopen(f"{environment.login_url}/oauth2/token", form.encode(), _TIMEOUT_SECONDS) as answer:
            token = json.load(answer)["id_token"]
        claims = jwt.decode(
            token,
            _keys(environment.login_keys_url).get_signing_key_from_jwt(token),
            algorithms=["RS256"],
            audience=environment.login_client,
            issuer=environment.login_issuer,
            leeway=_LEEWAY_SECONDS,
            options={"require": ["exp", "sub", "email", "nonce"]},
        )
    except HTTPError as error:
        raise refusal(_oauth_error(error)) from None
    except jwt.InvalidTokenError as error:
        raise LoginFailed(type(error).__name__) from None
    if claims.get("token_use") != "id":
        raise LoginFailed("not_an_id_token")
    if not hmac.compare_digest(claims["nonce"], state):
        raise LoginFailed("wrong_nonce")
    return claims["sub"], claims["email"]


def _oauth_error(answer: HTTPError) -> str:
    try:
        return str(json.load(answer)["error"])
    except (ValueError, KeyError, TypeError):
        return ""


def _client(environment: Environment) -> dict[str, str]:
    return {"client_id": environment.login_client, "redirect_uri": environment.url + topology.LOGIN_CALLBACK}


@cache
def _keys(url: str) -> jwt.PyJWKClient:
    return jwt.PyJWKClient(url, timeout=_TIMEOUT_SECONDS)
