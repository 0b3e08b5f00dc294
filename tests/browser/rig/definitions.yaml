# WORLD stands for the address of the mock in world.js.
mcp_servers:
  shop: { url: "WORLD/mcp" }

allowances:
  per_supplier: { max: 100000, window: 1d, over: review }
  all_payouts: { max: 500000, window: 7d }

tools:
  get_order:
    description: One order, with its delivery and payments.
    risk: R0
    http: { method: GET, url: "WORLD/orders/{id}" }
    parameters: { type: object, required: [id], properties: { id: { type: string } } }
  refund:
    description: Refund part or all of an order.
    owner: Payments
    risk: R3
    parameters:
      type: object
      required: [order, cents]
      properties: { order: { type: string }, cents: { type: integer }, reason: { type: string } }
    allow: args.cents <= 50000
    approval:
      { permission: "refunds:approve", impact: "Pays back ${{ args.cents }} cents for order ${{ args.order }}." }
    http: { method: POST, url: "WORLD/refunds" }
  add_note:
    description: Add a note to a customer's record.
    risk: R2
    approval: { auto: "true" }
    http: { method: POST, url: "WORLD/notes" }
    compensate: { tool: remove_note, with: { id: "${{ result.id }}" } }
  remove_note:
    description: Remove a note.
    risk: R2
    parameters: { type: object, required: [id], properties: { id: { type: string } } }
    approval: { auto: "true" }
    http: { method: POST, url: "WORLD/removals" }
  send_voucher:
    description: Send a customer a voucher.
    risk: R2
    approval: { auto: "true" }
    mcp: { server: shop, tool: send_voucher }
  close_account:
    description: Close a customer's account for good.
    risk: R4
    http: { method: POST, url: "WORLD/closures" }
  read_invoice:
    description: An invoice, as its supplier sent it.
    risk: R0
    http: { method: GET, url: "WORLD/invoices/{id}" }
    parameters: { type: object, required: [id], properties: { id: { type: string } } }
    result: { untrusted: true }
  pay_supplier:
    description: Pay a supplier's invoice.
    risk: R3
    parameters:
      type: object
      required: [supplier, cents]
      properties: { supplier: { type: string }, cents: { type: integer } }
    draws: { per_supplier: { amount: args.cents, key: args.supplier }, all_payouts: { amount: args.cents } }
    approval:
      permission: "refunds:approve"
      impact: "Pays ${{ args.cents }} cents to ${{ args.supplier }}."
      tiers: [{ when: args.cents <= 40000, approvers: 0 }, { when: args.cents > 60000, approvers: 2 }]
    http: { method: POST, url: "WORLD/payouts" }

agents:
  support:
    description: Helps with orders, and refunds what was lost.
    planner: { http: { url: "WORLD/plan" } }
    tools: [get_order, refund, add_note, send_voucher, close_account, read_invoice, pay_supplier]
    spawns: [billing]
    retry: { max_attempts: 1 }
  claims:
    description: Settles claims with carriers, by a plan that a person has approved.
    planner: { http: { url: "WORLD/plan" } }
    review_plans: true
    retry: { max_attempts: 1 }
  billing:
    description: Matches invoices to payments.
    planner: { http: { url: "WORLD/plan" } }
    input_schema:
      { type: object, required: [ticket], properties: { ticket: { type: string }, copies: { type: integer } } }
    retry: { max_attempts: 1 }
  # It alone waits out an outage. Its planner has an address of its own, so that no other test opens or closes its circuit.
  returns:
    description: Arranges the return of a parcel.
    planner: { http: { url: "WORLD/plan/returns" } }
    retry: { initial: 10ms }
  stock:
    description: Counts what is on the shelves.
    planner: { app: warehouse }
  concierge:
    description: Talks with customers.
    planner: { app: front-desk }
    tools: [refund]
  # Its input is text, and its planner follows the script of that name.
  helper:
    description: Answers questions, and remembers preferences.
    planner: { http: { url: "WORLD/plan" } }
    tools: [refund]
    memory: true
    retry: { max_attempts: 1 }

schedules:
  year_end:
    {
      cron: "30 2 1 1 *",
      timezone: Europe/Berlin,
      tenant: acme,
      user: ada,
      agent: billing,
      input: { ticket: year-end },
    }

webhooks:
  chat: { url: "WORLD/hook", events: [task.refused], retry: { max_attempts: 1 } }
