"""A real SMTP server, aiosmtpd, that keeps what it is sent."""

import ssl
from email import message_from_bytes, policy
from urllib.parse import quote

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from production.rig.process import free_port, until

SENDER, RECIPIENTS = "leasehold@example.com", ["bob@example.com", "cy@example.com"]
USER, PASSWORD = "leasehold@example.com", "p@ss/word: 1"


def _authenticate(server, session, envelope, mechanism, given):
    is_right = (given.login, given.password) == (USER.encode(), PASSWORD.encode())
    return AuthResult(success=is_right, handled=False)


class Mailbox:
    """`security` is None, for aiosmtpd's defaults, or "starttls" or "tls", which also ask for a password."""

    def __init__(self, fleet, processes, security=None):
        self._fleet, self.port = fleet, free_port()
        self.mails, self.envelopes = [], []
        # The replies to the next mails, in place of taking them.
        self.failures = []
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(fleet.authority.certificate, fleet.authority.key)
        login = {"authenticator": _authenticate, "auth_required": True}
        self.address = (
            f"{quote(USER, safe='')}:{quote(PASSWORD, safe='')}@localhost:{self.port}"
        )
        self.url, options = {
            None: (f"smtp://127.0.0.1:{self.port}", {}),
            "starttls": (
                f"smtp://{self.address}?tls=required",
                login | {"tls_context": context, "require_starttls": True},
            ),
            # aiosmtpd counts only STARTTLS as TLS.
            "tls": (
                f"smtps://{self.address}",
                login | {"ssl_context": context, "auth_require_tls": False},
            ),
        }[security]
        server = Controller(self, "127.0.0.1", self.port, ready_timeout=60, **options)
        server.start()
        processes.callback(server.stop)

    def channel(self, url=None, **more):
        """Its definition."""
        mail = {
            "url": self._fleet.secret(url or self.url),
            "from": f"Leasehold <{SENDER}>",
            "to": RECIPIENTS,
        }
        return {"mail": mail, **more}

    def mail(self, index=0):
        return until(f"mail {index}", lambda: self.mails[index:])[0]

    async def handle_DATA(self, server, session, envelope):
        if self.failures:
            return self.failures.pop(0)
        self.envelopes.append((envelope.mail_from, envelope.rcpt_tos))
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


def text_of(mail):
    return mail.get_content().replace("\r\n", "\n")
