"""Cognito's managed login: by invitation, with the code flow and an authenticator app."""

from typing import cast

from aws_cdk import Aws, Fn, RemovalPolicy, Stack
from aws_cdk import aws_cognito as cognito
from constructs import Construct

from infra.nag_suppressions import accept
from postfach.foundation import topology

_INVITATION = (
    "<p>You are invited to Postfach: {url}/admin<br>Login: {{username}}<br>First password: {{####}}</p>"
    "<p>Install an authenticator app first: the login gives you three minutes to set it up.</p><hr>"
    '<p lang="de">Sie sind zu Postfach eingeladen. Melden Sie sich mit den Angaben oben an. '
    "Installieren Sie vorher eine Authenticator-App: Für ihre Einrichtung bleiben drei Minuten.</p>"
)
# Nobody signs up, so Cognito sends its verification message for a forgotten password.
_RESET = (
    "<p>Your code for a new Postfach password: {####}<br>If you did not ask for it, ignore this mail.</p><hr>"
    '<p lang="de">Mit dem Code oben wählen Sie ein neues Passwort für Postfach. '
    "Wenn Sie ihn nicht angefordert haben, ignorieren Sie diese E-Mail.</p>"
)


class Login(Construct):
    def __init__(self, scope: Construct, name: str, url: str, emulated: bool) -> None:
        super().__init__(scope, name)
        pool = cognito.UserPool(
            self,
            "Users",
            self_sign_up_enabled=False,
            sign_in_aliases=cognito.SignInAliases(email=True),
            sign_in_case_sensitive=False,
            mfa=cognito.Mfa.REQUIRED,
            mfa_second_factor=cognito.MfaSecondFactor(otp=True, sms=False),
            account_recovery=cognito.AccountRecovery.EMAIL_ONLY,
            password_policy=cognito.PasswordPolicy(
                min_length=12, require_lowercase=True, require_uppercase=True, require_digits=True, require_symbols=True
            ),
            user_invitation=cognito.UserInvitationConfig(
                email_subject="Postfach", email_body=_INVITATION.format(url=url)
            ),
            user_verification=cognito.UserVerificationConfig(
                email_subject="Postfach: new password / neues Passwort", email_body=_RESET
            ),
            feature_plan=cognito.FeaturePlan.ESSENTIALS,
            removal_policy=RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
        )
        # The admin accepts only the issuer below. AWS recommends a type with another host, and may default to it.
        resource = cast(cognito.CfnUserPool, pool.node.default_child)
        resource.issuer_configuration = cognito.CfnUserPool.IssuerConfigurationProperty(type="ORIGINAL")
        accept(pool, "COG8", "The Plus plan is billed for every user, and each of them has a second factor already.")

        # A domain prefix must be unique across all accounts, so it takes the end of the stack's id.
        unique = Fn.select(4, Fn.split("-", Fn.select(2, Fn.split("/", Aws.STACK_ID))))
        domain = pool.add_domain(
            "Domain",
            cognito_domain=cognito.CognitoDomainOptions(domain_prefix=f"postfach-{unique}"),
            managed_login_version=cognito.ManagedLoginVersion.NEWER_MANAGED_LOGIN,
        )
        client = pool.add_client(
            "Admin",
            prevent_user_existence_errors=True,
            auth_flows=cognito.AuthFlow(user_srp=True),
            o_auth=cognito.OAuthSettings(
                flows=cognito.OAuthFlows(authorization_code_grant=True),
                scopes=[cognito.OAuthScope.OPENID, cognito.OAuthScope.EMAIL],
                callback_urls=[url + topology.LOGIN_CALLBACK],
                logout_urls=[url + topology.LOGGED_OUT],
            ),
        )
        # Without a branding, the managed login shows no page. ministack does not know the resource.
        if not emulated:
            cognito.CfnManagedLoginBranding(
                self,
                "Branding",
                user_pool_id=pool.user_pool_id,
                client_id=client.user_pool_client_id,
                use_cognito_provided_values=True,
            ).node.add_dependency(domain)

        issuer = f"https://cognito-idp.{Stack.of(self).region}.amazonaws.com/{pool.user_pool_id}"
        self.pool_arn = pool.user_pool_arn
        self.settings = {
            "user_pool": pool.user_pool_id,
            "login_client": client.user_pool_client_id,
            "login_url": domain.base_url(),
            "login_issuer": issuer,
            "login_keys_url": f"{issuer}/.well-known/jwks.json",
        }
