# SERVICE stands for the address of the demo's own ticket service and planner.
tools:
  read_job:
    description: The last run of a job, with the end of its log.
    risk: R0
    parameters: {type: object, required: [job], properties: {job: {type: string}}}
    http: {url: "SERVICE/jobs/{job}"}
  create_ticket:
    description: Opens a ticket for the team on call.
    risk: R2
    parameters: {type: object, required: [title], properties: {title: {type: string}}}
    approval: {impact: "Opens the ticket '${{ args.title }}'."}
    http: {method: POST, url: "SERVICE/tickets"}
    lookup: {url: "SERVICE/tickets/by-key/{idempotency_key}", found: response.status == 200}

agents:
  investigator:
    planner: {http: {url: "SERVICE/plan"}}
    tools: [read_job, create_ticket]
    accept: ["output.ticket == null || calls.exists(c, c.tool == 'create_ticket' && c.status == 'succeeded')"]
