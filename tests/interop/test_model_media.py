"""A request with an image and a PDF, in each format, against the request types of the provider's own library."""

import base64
import json
import os
from collections.abc import Iterator

import pytest
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter

from .rig.web import Reply, serve

IMAGE, PDF = os.urandom(1_000_000), os.urandom(1000)
IMAGE_64, PDF_64 = (base64.b64encode(it).decode() for it in (IMAGE, PDF))
DATA_URLS = [
    f"data:image/png;base64,{IMAGE_64}",
    f"data:application/pdf;base64,{PDF_64}",
]
FORMATS = {
    "openai-chat": (CompletionCreateParamsStreaming, DATA_URLS),
    "openai-responses": (ResponseCreateParamsStreaming, DATA_URLS),
    "anthropic": (MessageCreateParamsStreaming, [IMAGE_64, PDF_64]),
}


def drained(value):
    """Pydantic checks an `Iterable` only as it is read."""
    if isinstance(value, dict):
        return {key: drained(it) for key, it in value.items()}
    return (
        [drained(it) for it in value] if isinstance(value, list | Iterator) else value
    )


@pytest.mark.parametrize("api", FORMATS)
def test_an_image_and_a_pdf_are_sent_as_the_providers_types_have_them(
    fleet, team, processes, api
):
    (kind, media), name, requests = FORMATS[api], team.tenant, []

    def refuse(request):
        requests.append(json.loads(request.body))
        return Reply.of({"error": {"message": "only the request matters"}}, 400)

    model = {"api": api, "name": "any", "base_url": serve(processes, refuse)}
    fleet.apply(
        {
            "models": {name: model},
            "agents": {name: {"planner": {"model": name, "instructions": "Read."}}},
        }
    )
    files = [
        team.attach(IMAGE, "scan.png", "image/png"),
        team.attach(PDF, "bill.pdf", "application/pdf"),
    ]
    team.open_review(team.submit(name, {"files": files}))

    with_files, without = requests
    adapter = TypeAdapter(kind)
    for sent, has_them in ((with_files, True), (without, False)):
        assert [json.dumps(it) in json.dumps(sent) for it in media] == [has_them] * 2
        # Validation drops a key that the types do not have, so equality also rules those out.
        assert drained(adapter.validate_python(sent)) == sent
