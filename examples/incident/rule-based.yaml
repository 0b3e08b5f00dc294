# The assistant, planned by the fixed rules in rule_planner.py. No model is involved.

agents:
  incident:
    planner: {http: {url: "http://127.0.0.1:9100/plan"}}
    tools: [get_job, get_source_health, get_runbook, create_ticket, rerun_job]
    input_schema:
      type: object
      additionalProperties: false
      properties:
        job: {type: string}
        rerun: {type: boolean}
    output_schema:
      type: object
      required: [cause, evidence, advice, ticket]
      properties:
        cause: {type: [string, "null"]}
        evidence: {type: array, minItems: 1, items: {type: string}}
        advice: {type: string}
        ticket: {type: [string, "null"]}
    accept:
      - >-
        output.ticket == null
        || calls.exists(c, c.tool == 'create_ticket' && c.status == 'succeeded' && c.result.id == output.ticket)
    budget: {max_steps: 15, max_tool_calls: 15, deadline: 2d}
