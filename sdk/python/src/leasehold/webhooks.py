"""Checks that a request comes from Leasehold, by its Standard Webhooks signature."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook, WebhookVerificationError

from .errors import InvalidSignature
from .records import Record, Review, Spending, Task


class CloudEvent(Record):
    """A lifecycle event. One may come twice or out of order, so drop repeats by `id`."""

    id: str
    type: str
    source: str
    subject: str
    time: datetime
    tenant: str
    data: Any

    def task(self) -> Task:
        """The `data` of a `task.*` event."""
        return Task.model_validate(self.data)

    def review(self) -> Review:
        """The `data` of a `review.*` event."""
        return Review.model_validate(self.data)

    def spending(self) -> Spending:
        """The `data` of a `spend_cap.*` event."""
        return Spending.model_validate(self.data)


class Verifier:
    """Accepts what any of its secrets has signed, so that a secret can be replaced without a gap."""

    def __init__(self, secrets: str | Sequence[str]) -> None:
        listed = [secrets] if isinstance(secrets, str) else secrets
        try:
            self._keys = [Webhook(secret.strip()) for secret in listed]
        except (EmptyWebhookSecretError, ValueError):
            self._keys = []
        if not self._keys:
            raise ValueError("a signing secret is `whsec_` followed by its key in base64")

    def verify(self, body: bytes, headers: dict[str, str]) -> None:
        problem = ""
        for key in self._keys:
            try:
                key.verify(body, headers, json_parse=False)
            except WebhookVerificationError as error:
                problem = str(error)
            else:
                return
        raise InvalidSignature(f"the signature is not accepted: {problem.lower()}")


def verify_webhook(body: bytes, headers: Mapping[str, str], secret: str | Sequence[str]) -> CloudEvent:
    """Reads a webhook from its body, exactly as received, or raises `InvalidSignature`."""
    Verifier(secret).verify(body, dict(headers.items()))
    return CloudEvent.model_validate_json(body)
