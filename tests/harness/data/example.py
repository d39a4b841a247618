"""The people, addresses and mail that most tests use."""

URL = "https://forms.example.net"
ORIGIN = "https://www.example.com"
OWNER, VISITOR, VISITOR_IP = "office@example.com", "ada@example.org", "198.51.100.23"
URLENCODED, JSON = "application/x-www-form-urlencoded", "application/json"
BROWSER = {"user_agent": "Mozilla/5.0 (X11; Linux x86_64) Firefox/140.0", "sec_fetch_site": "cross-site"}
SHOP = {"sender_domains": ["shop.example.com"]}
COMPOSED = {
    "from": "Acme Shop <billing@shop.example.com>",
    "to": VISITOR,
    "subject": "PRIVATE",
    "html": "<p>PRIVATE</p>",
}
