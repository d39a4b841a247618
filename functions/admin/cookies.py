"""The admin's cookies: for this host alone, and closed to scripts and to other sites' posts."""

from aws_lambda_powertools.shared.cookies import Cookie, SameSite

from postfach.runtime.web import Request, Response

SESSION = "__Host-session"
LOGIN = "__Host-login"
LANGUAGE = "__Host-language"


def read(http: Request, name: str) -> str:
    pairs = (cookie.strip().partition("=") for cookie in http.cookies or [])
    return next((value for key, _, value in pairs if key == name), "")


def write(response: Response, name: str, value: str, seconds: int) -> Response:
    # SameSite is Lax, as the redirect back from Cognito is a visit from another site.
    cookie = Cookie(name, value, "/", secure=True, http_only=True, max_age=seconds, same_site=SameSite.LAX_MODE)
    response.cookies.append(cookie)
    return response


def clear(response: Response, name: str) -> Response:
    return write(response, name, "", -1)
