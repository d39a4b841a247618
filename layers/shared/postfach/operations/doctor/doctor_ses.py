"""The doctor's checks of SES."""

from collections.abc import Iterator

from postfach.domain.address import Address
from postfach.domain.tenancy.actor import OPERATOR
from postfach.foundation.topology import RECEIVING_REGIONS, Environment
from postfach.operations.doctor.findings import Finding, Level, aws_command, finding
from postfach.operations.mail import listening
from postfach.store.tenancy import scope_configs
from postfach.transport.ses_account import Identity, SesAccount
from postfach.transport.ses_receiving import SesReceiving

_LEAVE_SANDBOX = (
    "sesv2 put-account-details --production-access-enabled --mail-type TRANSACTIONAL --website-url https://YOUR-SITE"
)
_STAY_IN_REGION = "sesv2 put-account-delivery-attributes --shared-pool-delivery-mode REGIONAL"


def account(ses: SesAccount, environment: Environment) -> Iterator[Finding]:
    status = ses.status()
    access = "has production access" if status.in_production else "is in the sandbox: only verified recipients get mail"
    yield finding(
        "SES sandbox", status.in_production, f"The account {access}.", aws_command(ses.region, _LEAVE_SANDBOX)
    )

    fix = "Answer the case that AWS has opened in its support center."
    yield finding("SES sending", status.may_send, f"It is {'enabled' if status.may_send else 'paused'}.", fix)

    allowed, ours = status.send_rate, environment.send_rate
    text = f"SES allows {allowed:g} mails a second, and send_rate is {ours:g}."
    yield finding("send rate", ours <= allowed, text, f"Set send_rate = {allowed:g} and deploy.", Level.WARNING)

    regional = status.delivery_mode == "REGIONAL"
    elsewhere = f"The mode is {status.delivery_mode}: mail may pass through other regions."
    text = "Mail leaves from this region." if regional else elsewhere
    fix = f"With a current AWS CLI: {aws_command(ses.region, _STAY_IN_REGION)}"
    yield finding("SES delivery region", regional, text, fix, Level.WARNING)

    yield _pricing(status.pricing_plan, ses.region)


def _pricing(plan: str | None, region: str) -> Finding:
    """Reports SES's pricing plan. Having one is no warning, as it may be the operator's choice."""
    if plan in (None, "NONE"):
        text = "The account has no plan, and pays for each mail and feature." if plan else "SES does not name a plan."
        return Finding("SES pricing", Level.OK, text, "")
    leave = aws_command(region, "sesv2 put-account-pricing-attributes --plan NONE")
    text = f"The account is on the plan {plan}, which may cost more for each mail than having none."
    return Finding(
        "SES pricing", Level.OK, text, f"Postfach needs no plan. Compare SES's prices, and to leave it: {leave}"
    )


def senders(ses: SesAccount, environment: Environment) -> Iterator[Finding]:
    settings = [config.settings for config in scope_configs.within()]
    used: dict[str, Identity] = {}
    for sender in sorted({environment.sender, *filter(None, (one.sender for one in settings))}):
        used |= (verified := _verified(ses, sender.domain, sender))
        text = f"{sender} is {'verified' if verified else 'not verified, so its mail is held'}."
        yield finding("sender", bool(verified), text, environment.command(f"domains add {sender.domain}"))
    for domain in sorted({domain for one in settings for domain in one.sender_domains}):
        used |= (verified := _verified(ses, domain))
        text = f"{domain} is {'verified' if verified else 'not verified, so mail from it is held'}."
        add = environment.command(f"domains add {domain}")
        yield finding("sender domain", bool(verified), text, f"Take it out of sender_domains, or verify it: {add}")
    for name in (name for name, identity in used.items() if identity.forwards_feedback):
        text = f"SES forwards the bounces of {name} to its mailbox, and they may quote a code or a visitor's message."
        stop = f"sesv2 put-email-identity-feedback-attributes --email-identity {name} --no-email-forwarding-enabled"
        yield Finding("forwarded bounces", Level.WARNING, text, aws_command(ses.region, stop))


def replies(ses: SesAccount, receiving: SesReceiving, environment: Environment) -> Iterator[Finding]:
    domain, receives = environment.reply_domain, ses.region in RECEIVING_REGIONS
    text = f"SES receives {'mail' if receives else 'no mail'} in {ses.region}."
    yield finding("reply region", receives, text, "Take reply_domain out, and deploy.")
    if not receives:
        return
    identity = next(iter(_verified(ses, domain).values()), None)
    text = f"{domain} is {'verified' if identity else 'not verified, so SES refuses its mail'}."
    yield finding("reply domain", bool(identity), text, environment.command(f"domains add {domain}"))
    if identity and identity.return_path == domain:
        text = f"{domain} is a MAIL FROM domain too, and its MX record can serve only one purpose."
        yield Finding("reply domain", Level.FAULT, text, "Choose another reply_domain, and deploy.")
    found = listening.status(OPERATOR, receiving, environment)
    yield finding("reply rule", found.is_listening, found.text, found.fix)


def _verified(ses: SesAccount, domain: str, *address: Address) -> dict[str, Identity]:
    """The most specific verified SES identity that covers an address or domain, by its name. Empty if there is none."""
    labels = domain.split(".")
    for name in [*address, *(".".join(labels[n:]) for n in range(len(labels) - 1))]:
        if (identity := ses.identity(name)) and identity.verified:
            return {name: identity}
    return {}
