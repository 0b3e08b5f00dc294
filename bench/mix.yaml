# What the workload `mix` runs, beside the tool `read` of agents.yaml. The harness fills in MODEL, PLANNER and KEPT.
models:
  mix: {api: openai-chat, base_url: "MODEL", name: mix}

allowances:
  records: {max: 1000000000, window: KEPT}

tools:
  record:
    risk: R2
    approval: {auto: "true"}
    business_key: args.order
    business_key_ttl: KEPT
    draws: {records: {amount: "1"}}
    http: {url: "PLANNER/write"}
  refund:
    risk: R3
    approval: {permission: refund, impact: "Refunds order ${{ args.order }}."}
    business_key: args.order
    business_key_ttl: KEPT
    http: {url: "PLANNER/write"}

agents:
  support:
    planner: {model: mix, instructions: Settle the customer's order.}
    tools: [read, record, refund]
    retention: KEPT
