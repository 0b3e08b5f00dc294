# What may fail or warn in each revision, and why: a scenario, or `scenario:check`, with `*` for any text.

- reason: A gateway offers only tools, and declares no prompts, resources, completions or logging.
  "2025-11-25": [prompts-*, resources-*, completion-complete, logging-set-level, tools-call-with-logging]
  "2026-07-28":
    - prompts-*
    - resources-*
    - sep-2164-resource-not-found
    - completion-complete
    - caching:sep-2549-prompts-list-caching-hints
    - caching:sep-2549-resources-list-caching-hints
    - caching:sep-2549-resources-templates-list-caching-hints

- reason: A gateway asks its client for nothing. A person decides in a review, which the client cannot answer.
  "2025-11-25": [tools-call-sampling, tools-call-elicitation, elicitation-*]
  "2026-07-28":
    - input-required-result-basic-*
    - input-required-result-capability-check
    - input-required-result-ignore-extra-params
    - input-required-result-missing-input-response
    - input-required-result-multi-round
    - input-required-result-multiple-input-requests
    - input-required-result-non-tool-request
    - input-required-result-request-state
    - input-required-result-result-type
    - input-required-result-tampered-state
    - server-stateless:sep-2575-server-rejects-undeclared-capability
    - server-stateless:sep-2575-missing-capability-http-400

- reason: Each request gets one JSON reply, with no session and no stream.
  "2025-11-25": [tools-call-with-progress, server-sse-multiple-streams, server-sse-polling]
  "2026-07-28": [tools-call-with-progress]

- reason: The tasks extension is optional. A pending answer does its work for any client.
  "2026-07-28": [tasks-*]
