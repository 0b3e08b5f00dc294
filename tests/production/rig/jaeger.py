"""A private Jaeger.

conda-forge's Jaeger is from before it spoke OTLP. So each export is decoded with
OpenTelemetry's own protobuf package, and passed on to Jaeger's Zipkin port.
"""

from collections import Counter
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
)

from .process import Processes, free_port, until
from .web import Reply, Request, fetch, fetch_text, serve

# It would open each of these on every interface.
LISTENERS = [
    "admin.http.host-port",
    "collector.grpc-server.host-port",
    "collector.http-server.host-port",
    "collector.zipkin.host-port",
    "http-server.host-port",
    "processor.jaeger-binary.server-host-port",
    "processor.jaeger-compact.server-host-port",
    "processor.zipkin-compact.server-host-port",
    "query.grpc-server.host-port",
    "query.http-server.host-port",
]


def _tags(attributes: Any) -> dict[str, str]:
    return {
        each.key: str(getattr(each.value, each.value.WhichOneof("value")))
        for each in attributes
    }


def _as_zipkin(span: Any, service: str) -> dict[str, object]:
    converted: dict[str, object] = {
        "traceId": span.trace_id.hex(),
        "id": span.span_id.hex(),
        "name": span.name,
        "timestamp": span.start_time_unix_nano // 1000,
        "duration": max(
            1, (span.end_time_unix_nano - span.start_time_unix_nano) // 1000
        ),
        "localEndpoint": {"serviceName": service},
        "tags": _tags(span.attributes),
    }
    if span.parent_span_id:
        converted["parentId"] = span.parent_span_id.hex()
    return converted


class Jaeger:
    def __init__(self, processes: Processes) -> None:
        addresses = {name: f"127.0.0.1:{free_port()}" for name in LISTENERS}
        flags = [f"--{name}={address}" for name, address in addresses.items()]
        processes.start("jaeger", "jaeger-all-in-one", *flags)
        self._zipkin = f"http://{addresses['collector.zipkin.host-port']}/api/v2/spans"
        self._api = f"http://{addresses['query.http-server.host-port']}/api"
        until("Jaeger", lambda: fetch(f"{self._api}/services"))
        # Every byte that was exported, whether or not Jaeger was given it.
        self.exported = b""
        # The number of spans, by trace.
        self.passed_on: Counter[object] = Counter()
        self.otlp_endpoint = serve(processes, self._pass_on)

    def spans(self, trace_id: str) -> list[Any]:
        """Each with its `service`, its `parent`, and its `tags` as a dictionary."""
        [trace] = fetch(f"{self._api}/traces/{trace_id}")["data"]
        for span in trace["spans"]:
            span["service"] = trace["processes"][span["processID"]]["serviceName"]
            span["parent"] = next((ref["spanID"] for ref in span["references"]), None)
            span["tags"] = {tag["key"]: tag["value"] for tag in span["tags"]}
        return list(trace["spans"])

    def _pass_on(self, request: Request) -> Reply:
        if request.path != "/v1/traces":
            return 404, None
        self.exported += request.body
        spans = [
            _as_zipkin(span, _tags(batch.resource.attributes)["service.name"])
            for batch in ExportTraceServiceRequest.FromString(
                request.body
            ).resource_spans
            for scope in batch.scope_spans
            for span in scope.spans
        ]
        fetch_text(self._zipkin, spans)
        self.passed_on.update(span["traceId"] for span in spans)
        return 200, None
