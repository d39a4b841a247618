"""The enquiry that every figure is about."""

import itertools

MESSAGE = (
    "Guten Tag,\n\nwir planen für das Frühjahr einen neuen Auftritt und suchen eine Agentur, die uns vom Entwurf bis "
    "zum Betrieb begleitet. Können Sie uns ein Angebot machen? Sie erreichen mich werktags ab neun Uhr.\n\nViele Grüße"
)
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
UNLIMITED = dict.fromkeys(
    ["posts_per_10_minutes", "posts_per_day", "notifications_per_hour", "confirmations_per_day"], 1_000_000
)
_numbers = itertools.count()


def enquiry():
    return {"name": "Jörg Beispiel", "email": f"person{next(_numbers)}@example.org", "message": MESSAGE}
