# The hospital's services. Each takes the tenant from the Leasehold-Tenant header, never from an argument.

tools:
  get_job:
    description: The summary of one run of a data-collection job. If `blocked_by` names a job, the cause lies there.
    risk: R1
    permission: jobs:read
    parameters: &job
      type: object
      required: [job]
      additionalProperties: false
      properties:
        job: {type: string}
    http: {url: "http://127.0.0.1:9000/jobs/{job}"}
    result:
      keep: [id, status, source, error_code, message, blocked_by, last_record.row, last_record.patient_id]
      mask: [last_record.patient_id]

  get_source_health:
    description: The latest health check of the data source that a job reads.
    risk: R1
    permission: sources:read
    parameters:
      type: object
      required: [source]
      additionalProperties: false
      properties:
        source: {type: string}
    http: {url: "http://127.0.0.1:9000/sources/{source}"}
    # The service also sends the connection's password. Listing what to keep drops any secret that it adds later, too.
    result: {keep: [id, health]}

  get_runbook:
    description: The usual cause of an error code, and what to do about it.
    risk: R0
    parameters:
      type: object
      required: [error_code]
      additionalProperties: false
      properties:
        error_code: {type: string}
    http: {url: "http://127.0.0.1:9000/runbooks/{error_code}"}

  create_ticket:
    description: Open a ticket about the job that the user asked about. A person confirms it first.
    risk: R2
    permission: tickets:create
    parameters:
      type: object
      required: [job, cause, advice]
      additionalProperties: false
      properties:
        job: {type: string}
        cause: {type: string, maxLength: 500}
        advice: {type: string, maxLength: 500}
    allow: "!has(input.job) || args.job == input.job"
    approval: {impact: "Opens a ticket for ${{ args.job }}: ${{ args.cause }}"}
    http: {url: "http://127.0.0.1:9000/tickets"}
    lookup: {url: "http://127.0.0.1:9000/tickets/{idempotency_key}", found: response.status == 200}
    business_key: args.job

  # It has no transport: Leasehold never sends an R4 call.
  rerun_job:
    description: Ask the operators to run a job again, which overwrites what it had collected.
    risk: R4
    parameters: *job
