"""Each operation checks the actor itself. The admin's routes check first, so these tests call the operations."""

import inspect
import pkgutil

import pytest

from postfach import operations
from postfach.domain.address import Address
from postfach.domain.errors import Forbidden, NotFound, Refusal
from postfach.domain.mail.templates import Template
from postfach.domain.tenancy.actor import OPERATOR, Actor, Grant, Role
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.operations.guards import scopes
from postfach.operations.inbox import submissions
from postfach.operations.inbox.replies import Draft
from postfach.operations.mail import mail_log
from postfach.operations.mail.lost_notifications import Missed
from tests.harness.data.example import SHOP, VISITOR

SITE, AGENCY = Scope("acme/www"), "the system's admin"
NEEDS = {
    Role.INBOX: """
        inbox.blocks:add inbox.blocks:holding_in inbox.blocks:remove inbox.blocks:within inbox.insight:forensics
        inbox.insight:mondays inbox.insight:weeks inbox.refused_posts:now_allowed inbox.replies:answer_address
        inbox.replies:send inbox.spam_memory:within inbox.submissions:count inbox.submissions:delete
        inbox.submissions:download_url inbox.submissions:get inbox.submissions:log_export inbox.submissions:newest
        inbox.submissions:readable_event inbox.submissions:reopened inbox.triage:mark_spam inbox.triage:release
        inbox.triage:set_done inbox.unannounced:within mail.lost_notifications:send mail.lost_notifications:within
        mail.mail_log:content mail.mail_log:event mail.mail_log:get mail.mail_log:newest mail.mail_log:of_event
        mail.pauses:paused mail.retries:retry mail.retries:retry_failed monitoring.attention:mails
        monitoring.attention:symptoms monitoring.attention:unreachable_staff webhooks.webhooks:touching
    """,
    Role.EDITOR: """
        guards.scopes:inner_overrides guards.scopes:render_context guards.scopes:whole_context templates.editing:save
        templates.history:of templates.history:restore templates.mail_texts:context templates.mail_texts:dropped_by
        templates.mail_texts:preview templates.mail_texts:reworded templates.mail_texts:save templates.obstacles:of_mail
        templates.obstacles:of_words templates.templates:current templates.templates:deleted
        templates.templates:existing templates.templates:fallbacks templates.templates:hidden_in
        templates.templates:history templates.templates:origins templates.templates:send_test
        templates.translations:change templates.translations:hidden_in templates.translations:in_force
        templates.translations:languages
    """,
    Role.DESIGNER: """
        templates.templates:preview templates.templates:reset templates.templates:restore templates.templates:save
    """,
    Role.ADMIN: """
        guards.audit:newest mail.canceling:cancel mail.canceling:cancel_all mail.canceling:unsent
        mail.canceling:unsent_of_revoked_keys mail.suppressions:remove mail.suppressions:within
        monitoring.form_pages:check privacy.personal_data:find privacy.personal_data:left privacy.privacy:erase
        privacy.privacy:export tenancy.clients:send_test_enquiry tenancy.configuration:edit tenancy.users:change_role
        tenancy.users:invite tenancy.users:remove tenancy.users:within webhooks.webhooks:add webhooks.webhooks:get
        webhooks.webhooks:log webhooks.webhooks:remove webhooks.webhooks:retry webhooks.webhooks:test
        webhooks.webhooks:within
    """,
    AGENCY: """
        backup.backup:write backup.restore:restore doctor.doctor:Doctor inbox.imports:read inbox.imports:save
        inbox.imports:undo mail.domains:add mail.domains:check mail.domains:in_use mail.listening:status
        mail.listening:switch mail.pauses:resume monitoring.attention:tenants privacy.retention:shorten
        privacy.retention:shorten_further privacy.retention:unfinished selftest.selftest:Selftest
        templates.review:Review tenancy.api_keys:create tenancy.api_keys:revoke tenancy.api_keys:within
        tenancy.archive:write tenancy.clients:add_form tenancy.clients:add_site tenancy.clients:create
        tenancy.configuration:apply tenancy.configuration:create tenancy.configuration:pull tenancy.deletion:delete
        tenancy.deletion:discard tenancy.deletion:holdings tenancy.usage:months tenancy.users:reset
    """,
}
# These serve an operation that has checked the actor, or give only what the actor may see.
UNGUARDED = """
    guards.addressing:is_known_as_suppressed guards.addressing:spend_mail guards.addressing:spend_recipients
    guards.audit:entry guards.audit:record guards.scopes:config_of guards.scopes:enter guards.scopes:visible
    monitoring.form_pages:watches privacy.personal_data:may_lift selftest.own_tenant:OwnTenant
    selftest.own_tenant:erase_all tenancy.clients:listing webhooks.webhooks:calls_about webhooks.webhooks:calls_of
"""
# Who lacks a role in the site, although they have the others there or above it, and all of them next door.
NEXT_DOOR = [Grant(Scope(scope), role) for scope in ("acme/shop", "other") for role in Role]
LACKING = {
    Role.INBOX: [Role.EDITOR, Role.DESIGNER],
    Role.EDITOR: [Role.INBOX],
    Role.DESIGNER: [Role.ADMIN],
    Role.ADMIN: [Role.INBOX, Role.DESIGNER],
    AGENCY: [Role.ADMIN, Role.DESIGNER],
}


def actors_without(need):
    above = [Grant(SYSTEM, role) for role in LACKING[need] if role is not Role.ADMIN]
    within = [Grant(SITE.tenant, role) for role in LACKING[need]]
    return [Actor("eve@example.com", tuple(grants)) for grants in (NEXT_DOOR, [*NEXT_DOOR, *above, *within])]


@pytest.fixture
def arguments(postfach, set_template, hook):
    """Things that exist in the site, by the name of the parameter that takes them."""
    postfach.configure(SHOP)
    webhook = hook(SITE).id
    submission = postfach.submit()
    postfach.run()
    mail = postfach.mails()[0]["id"]
    scheduled = postfach.compose(scheduled_at="in 1 day")
    postfach.run("handler")
    postfach.cli("users", "invite", VISITOR, "--scope", SITE, "--role", "editor")
    set_template(SITE, "invoice", "<p>Sent</p>")
    set_template(SITE, "invoice", "<p>Paid</p>")
    return {
        **dict.fromkeys(("scope", "site", "within"), SITE),
        **dict.fromkeys(("grant", "seen"), Grant(SITE, Role.EDITOR)),
        **dict.fromkeys(("email", "address"), Address(VISITOR)),
        "tenant": SITE.tenant,
        "form": Scope("acme/www/contact"),
        "name": "invoice",
        "number": 1,
        "draft": Draft("Hello"),
        "template": Template("Invoice", "<p>Due</p>"),
        "texts": {},
        "keys": ["welcome.text"],
        "context": scopes.whole_context(OPERATOR, SITE),
        "locale": "en",
        "dry_run": True,
        "role": Role.INBOX,
        "event_id": submission,
        "mail_id": mail,
        "entry": submissions.get(OPERATOR, submission),
        "missed": Missed(*submissions.get(OPERATOR, submission), [], []),
        "mail": mail_log.get(OPERATOR, mail),
        "jobs": mail_log.of_event(OPERATOR, scheduled),
        "block_id": postfach.cli("blocks", "add", SITE, "--word", "casino")["id"],
        "call_id": postfach.cli("webhooks", "log", webhook)[0]["id"],
        "identifier": {"webhooks": webhook, "mail.canceling": scheduled},
    }


def refuses(name, actor, arguments):
    operation = pkgutil.resolve_name(f"postfach.operations.{name}")
    arguments = arguments | {"actor": actor, "identifier": arguments["identifier"].get(name.split(":")[0])}
    parameters = inspect.signature(operation).parameters.values()
    try:
        optional = {
            one.name: arguments[one.name] for one in parameters if one.name == "dry_run" and one.default is False
        }
        result = operation(*(arguments.get(one.name) for one in parameters if one.default is one.empty), **optional)
        if inspect.isgenerator(result):
            list(result)
    except Refusal as refusal:
        return isinstance(refusal, Forbidden | NotFound) or refusal.key == "editing.needs_designer"
    return False


@pytest.mark.parametrize("need", NEEDS)
def test_an_operation_refuses_whoever_lacks_its_role_in_the_scope_and_writes_nothing(postfach, arguments, need):
    before = postfach.items()
    for actor in actors_without(need):
        assert [name for name in NEEDS[need].split() if not refuses(name, actor, arguments)] == []
    assert postfach.items() == before


def test_every_operation_that_takes_an_actor_is_listed():
    found = {
        f"{module.name.removeprefix('postfach.operations.')}:{name}"
        for module in pkgutil.walk_packages(operations.__path__, "postfach.operations.")
        for name, member in inspect.getmembers(pkgutil.resolve_name(module.name), callable)
        if getattr(member, "__module__", "") == module.name
        and not (name.startswith("_") or (inspect.isclass(member) and issubclass(member, Exception)))
        and "actor" in inspect.signature(member).parameters
    }
    assert found == set(" ".join([*NEEDS.values(), UNGUARDED]).split())
