"""The people, addresses and mail that most tests use."""

URL = "https://forms.example.net"
ORIGIN = "https://www.example.com"
OWNER, VISITOR, VISITOR_IP = "office@example.com", "ada@example.org", "198.51.100.23"
URLENCODED, JSON = "application/x-www-form-urlencoded", "application/json"
SHOP = {"sender_domains": ["shop.example.com"]}
COMPOSED = {
    "from": "Acme Shop <billing@shop.example.com>",
    "to": VISITOR,
    "subject": "PRIVATE",
    "html": "<p>PRIVATE</p>",
}
