"""The change log: who changed settings or access, and who exported, erased or deleted. It names no visitor."""

from datetime import datetime, timedelta
from enum import StrEnum

from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Record

KEPT = timedelta(days=365)


class Action(StrEnum):
    TENANT_CREATE = "tenant.create"
    TENANT_EXPORT = "tenant.export"
    TENANT_DELETE = "tenant.delete"
    SITE_CREATE = "site.create"
    SITE_DELETE = "site.delete"
    SITE_RESUME = "site.resume"
    FORM_CREATE = "form.create"
    FORM_DELETE = "form.delete"
    SETTINGS_CHANGE = "settings.change"
    RECIPIENTS_ADD = "recipients.add"
    MAIL_REDIRECT = "mail.redirect"
    MAIL_CANCEL = "mail.cancel"
    USER_INVITE = "user.invite"
    USER_CHANGE = "user.change"
    USER_REMOVE = "user.remove"
    USER_RESET = "user.reset"
    API_KEY_CREATE = "api_key.create"
    API_KEY_REVOKE = "api_key.revoke"
    WEBHOOK_ADD = "webhook.add"
    WEBHOOK_REMOVE = "webhook.remove"
    BLOCK_ADD = "block.add"
    BLOCK_REMOVE = "block.remove"
    DOMAIN_ADD = "domain.add"
    SUPPRESSION_REMOVE = "suppression.remove"
    SUBMISSIONS_EXPORT = "submissions.export"
    SUBMISSIONS_IMPORT = "submissions.import"
    SUBMISSION_DELETE = "submission.delete"
    PRIVACY_EXPORT = "privacy.export"
    PRIVACY_ERASE = "privacy.erase"
    PRIVACY_APPLY_RETENTION = "privacy.apply_retention"
    BACKUP_CREATE = "backup.create"
    BACKUP_RESTORE = "backup.restore"


class AuditEntry(Record):
    id: str
    at: datetime
    who: str
    # An `Action`. It is stored as text, so that a later release can add more.
    action: str
    scope: Scope
    # An id, a user with their role, or a line for each changed setting.
    detail: str = ""
