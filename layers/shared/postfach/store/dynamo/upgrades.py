"""Turns an older record's JSON into the present one's, as it is read.

A step spells out its values and never changes once it is released. A step that adds a field keeps a value that is
already there: after a rollback, an older release writes its own version and carries the newer fields along.
"""

import re
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def apply(kind: str, version: int, record: Json) -> Json:
    for step in _STEPS[kind][version - 1 :]:
        record = step(record)
    return record


def _adding(**fields: Any) -> Callable[[Json], Json]:
    return lambda record: fields | record


def _adding_to_payload(kind: str, **fields: Any) -> Callable[[Json], Json]:
    return lambda old: old | {"payload": fields | old["payload"]} if old["payload"]["kind"] == kind else old


# Version 1 left out whatever had its default value. These are the defaults that it meant.

_SETTINGS_1: Json = {
    **dict.fromkeys(["notify_locale", "sender", "sender_name", "reply_to", "logo_url", "color", "imprint_url"]),
    **dict.fromkeys(["privacy_url", "thank_you_url", "category_field"]),
    **{name: [] for name in ("notify", "origins", "required", "numeric")},
    **dict.fromkeys(["send_confirmation", "uploads", "captcha"], False),
    "locale": "en",
    "timezone": "UTC",
    "formality": "formal",
    "active": True,
    "posts_per_10_minutes": 20,
    "notifications_per_hour": 120,
    "confirmations_per_day": 500,
    "retry_seconds": [60, 300, 1800, 7200],
    "retention_days": 90,
}


def _scope_config_2(old: Json) -> Json:
    added = {
        "email_field": None,
        "name_field": None,
        "honeypot_field": None,
        "posts_per_day": 5000,
        "spam_digest": True,
        "keep_content": False,
    }
    return old | {
        "declared": {"name": None, "own": {}} | old["declared"],
        "settings": _SETTINGS_1 | added | old["settings"],
    }


def _scope_config_3(old: Json) -> Json:
    return old | {
        "settings": {
            "upload_megabytes": 25,
            "routes": [],
            "closes_at": None,
            "mails_per_day": 10_000,
            "sender_domains": [],
        }
        | old["settings"]
    }


def _scope_config_4(old: Json) -> Json:
    return old | {"declared": {"edits": {}} | old["declared"], "settings": {"max_links": None} | old["settings"]}


def _scope_config_5(old: Json) -> Json:
    added = {"replies_per_day": 200, "confidential": False, "page_url": None, "spam_filter": False}
    return old | {
        "declared": {"created": "", "set_by_client": []} | old["declared"],
        "settings": added | old["settings"],
    }


def _overrides_2(old: Json) -> Json:
    heads = {name: {"number": 0, "version": None} | head for name, head in old.get("templates", {}).items()}
    return {"translations": {}} | old | {"templates": heads}


def _version_2(old: Json) -> Json:
    return old | {"template": {"subject": "", "html": "", "text": ""} | old["template"]}


def _version_3(old: Json) -> Json:
    return {"by_designer": True if old["author"] == "command line" else None} | old


def _message_2(old: Json) -> Json:
    return {"reply_to": None, "reply_name": "", "files": []} | _without(old, "sensitive")


def _message_4(old: Json) -> Json:
    if "texts" in old:
        # A composed mail's message was a kind of record of its own, in version 1.
        stored_apart = {"html": "", "text": "", "texts_file": len(old["attachments"])}
        own: Json = {"files": old["attachments"], "references": None} | (old["texts"] or stored_apart)
        old = _without(_without(old, "texts"), "attachments") | own
    files = [_picked(file, number=None, name=None, content_type="", content_id="") for file in old["files"]]
    headers = old.get("headers", [])
    pairs = list(headers.items()) if isinstance(headers, dict) else headers
    return {"texts_file": None, "raw": None} | old | {"files": files, "headers": pairs}


def _alert_log_2(old: Json) -> Json:
    return {"kind": old["trouble"], "sent_at": None} | _without(old, "trouble")


def _holds_2(old: Json) -> Json:
    probes = old.get("next_probes", {})
    return {"by_key": {key: {"next_probe": at, "lifted": False, "last_probed": None} for key, at in probes.items()}}


def _holds_3(old: Json) -> Json:
    """Gives each hold a `reach`, which version 2 spelt in its key, and moves sites' pauses to `paused_sites`."""

    def reach(key: str) -> Json:
        prefix, _, name = key.partition("#")
        if "@" in key:
            return {"kind": "sender", "name": key}
        return {"kind": {"*": "account", "single": "single", "paused": "site"}[prefix], "name": name}

    holds = {key: {"reach": reach(key)} | hold for key, hold in old["by_key"].items()}
    paused = [key for key, hold in holds.items() if hold["reach"]["kind"] == "site" and not hold["lifted"]]
    # After a rollback a site may have both a hold and an entry in the list. The hold is newer, so it wins.
    listed = (site for site in old.get("paused_sites", []) if f"paused#{site}" not in holds)
    sites = sorted({*listed, *[holds.pop(key)["reach"]["name"] for key in paused]})
    return old | {"by_key": holds, "paused_sites": sites}


def _holds_4(old: Json) -> Json:
    """Gives each pause its stream. Version 3 paused only an application's mail."""
    kept = old.get("pauses", [])
    listed = ({"site": site, "stream": "application"} for site in old["paused_sites"])
    return _without(old, "paused_sites") | {"pauses": [*kept, *(pause for pause in listed if pause not in kept)]}


def _event_2(old: Json) -> Json:
    person = {"email": old.get("email"), "languages": old.get("languages", [])}
    if "submission" in old:
        unset: Json = {"user_agent": "", "files": [], "spam_reason": None, "summarised": False, "released": False}
        unset |= {"category": "", "counted": None, "digest": None, "name_field": "", "done": None}
        payload = {"kind": "submission"} | person | unset | old["submission"]
    elif old["type"] == "mail.tested":
        payload = {"kind": "test_mail", "email": old["email"]}
    else:
        # Version 1 does not say which account an event had, or whether it had one.
        payload = {"kind": "account", "account": {"id": None, "primary": None}} | person
        payload |= _picked(old, type=None, template=None, data={}, secrets={}, deadline=None, former_address=None)
    own = _picked(old, id=None, scope=None, expires_at=None, due_at=None, timezone="UTC", state="received", tries=0)
    return (
        own
        | _picked(old, failed_at=None, subjects=[], bulk=False)
        | {"idempotency_record": old.get("receipt"), "payload": payload}
    )


def _job_2(old: Json) -> Json:
    mail = {"kind": "mail", "missing_files": []} | _picked(
        old, template=None, to=None, languages=[], data={}, secrets={}
    )
    mail |= _picked(old, versions={}, fallbacks=[], has_files=False, files_refused=False, delivery=None)
    job = _picked(old, id=None, scope=None, deadline=None, expires_at=None, retry_seconds=None, timezone="UTC")
    job |= _picked(old, wiped=False, status="requested", not_before=None, due_at=None, claim=None, tries=0, hops=0)
    job |= _picked(old, retry_count=0, round=0, sent_at=None, provider_id=None, failed_at=None, detail="", alerts={})
    held = old.get("reason") == "held"
    attempts = [
        {"provider": "unknown", "destination": one.get("to")} | _picked(one, at=None, verdict="unknown", answer="")
        for one in old.get("attempts", [])
    ]
    return job | {
        "payload": mail,
        "priority": "express" if old["template"] in ("two_factor_code", "password_reset_code") else "normal",
        "wipe": "when_finished" if old.get("sensitive") else "never",
        # Version 1 stored a claim's end as the due time.
        "not_before": job["due_at"] if job["status"] == "sending" else job["not_before"],
        "attempts": attempts,
        "hold": "single" if held else None,
        "parked": False,
        "unanswered": 0,
        "reason": None if held else old.get("reason"),
    }


def _job_4(old: Json) -> Json:
    carried = old["payload"]
    added = {"is_trial": carried["versions"] == {"test": "draft"}} if carried["kind"] == "mail" else {}
    return old | {"payload": added | carried}


def _job_5(old: Json) -> Json:
    def attempt(one: Json) -> Json:
        # Version 4 noted an earlier round's delivery as an English sentence within the answer.
        noted = re.fullmatch(r"(?s)(.*?) ?Then (delayed|delivered|bounced|complained)\. ?(.*)", one["answer"])
        answer, delivery, detail = noted.groups() if noted else (one["answer"], None, "")
        return {"delivery": delivery, "detail": detail} | one | {"answer": answer}

    job = {"scheduled_at": None, "canceled_at": None} | old | {"attempts": list(map(attempt, old["attempts"]))}
    return _adding_to_payload("mail", key=None, subject=None, listed_at=None, files=[])(job)


def _job_6(old: Json) -> Json:
    job = {"addressed_by": ""} | old | {"attempts": [{"addressed_by": ""} | one for one in old["attempts"]]}
    return _adding_to_payload("mail", is_confidential=False, left_out=[])(job)


def _event_5(old: Json) -> Json:
    """Upgrades an event: adds fields, and drops the `canceled` flag, as such a mail is recognised by having no jobs."""
    unmarked = old | {"payload": _without(old["payload"], "canceled")}
    file_count = None if old["payload"].get("has_files") else 0
    added = {"shown": None, "subject": None, "file_count": file_count, "file_bytes": 0}
    composed = _adding_to_payload("composition", **added)(unmarked)
    return _adding_to_payload("submission", labels=[], is_reply_lost=False, has_reply_files=False, imported=False)(
        {"key": None} | composed
    )


def _event_6(old: Json) -> Json:
    if old["payload"]["kind"] != "submission":
        return _adding_to_payload("composition", left_out=[])(old)
    labels = [{"placeholder": "", "options": [], "is_date": False} | label for label in old["payload"]["labels"]]
    added = {"turns": 0, "refused_origin": "", "is_notification_lost": False, "is_plain_post": False}
    added |= {"clicks": [], "is_decided": False, "is_cleared": old["payload"]["released"]}
    added |= {"received": [], "reopened_at": None, "noticed_at": None, "left_out_at": None}
    return old | {"payload": added | old["payload"] | {"labels": labels}}


def _suppression_3(old: Json) -> Json:
    return {"site": old["tenant"]} | old


def _user_2(old: Json) -> Json:
    return _without(_without(old, "scope"), "role") | {"grants": [_picked(old, scope=None, role=None)]}


def _picked(record: Json, /, **defaults: Any) -> Json:
    return {name: record.get(name, default) for name, default in defaults.items()}


def _without(record: Json, name: str) -> Json:
    return {key: value for key, value in record.items() if key != name}


# For each kind of record, the step to version 2, then that to version 3, and so on.
_STEPS: dict[str, list[Callable[[Json], Json]]] = {
    "Account": [_adding(locale=None, capitals=[])],
    "AlertLog": [_alert_log_2, _adding(), _adding(), _adding()],
    "ApiKey": [_adding(revoked_at=None), _adding(can="send"), _adding(label="")],
    "Confirmations": [_adding(times=[])],
    "DigestEntry": [_adding(routed_to=[])],
    "Event": [
        _event_2,
        _adding_to_payload("submission", read=True, answered_by=""),
        _adding_to_payload("form_alert", about=""),
        _event_5,
        _event_6,
    ],
    "Holds": [_holds_2, _holds_3, _holds_4],
    "IdempotencyRecord": [_adding(fingerprint=""), _adding(stored=[], is_complete=False)],
    "Job": [_job_2, _adding(), _job_4, _job_5, _job_6],
    "Message": [_message_2, _adding(references=[]), _message_4, _adding(listening_at=None)],
    "Overrides": [_overrides_2],
    "ScopeConfig": [_scope_config_2, _scope_config_3, _scope_config_4, _scope_config_5],
    "Suppression": [_adding(only_digests=False), _suppression_3],
    "Symptoms": [_adding(page=None)],
    "Usage": [_adding(name="", created="")],
    "User": [_user_2, _adding(invited_from="system")],
    "Version": [_version_2, _version_3],
}
