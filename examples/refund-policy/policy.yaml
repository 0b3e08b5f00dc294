# A refund policy: who must approve how much, what may be paid in a day, and whose words are not to be trusted.

allowances:
  per_customer: {max: 5000, window: 1d}
  all_refunds: {max: 100000, window: 1d, over: review}

tools:
  read_mail:
    description: Read a customer's mail.
    risk: R1
    permission: mail:read
    parameters: {type: object, required: [id], properties: {id: {type: string}}}
    http: {url: "http://127.0.0.1:9000/mail/{id}"}
    result: {untrusted: true}

  refund:
    description: Pay back part of an order.
    risk: R3
    parameters:
      type: object
      required: [customer, order, cents]
      properties:
        customer: {type: string}
        order: {type: string}
        cents: {type: integer}
    http: {url: "http://127.0.0.1:9000/refunds"}
    draws:
      # Only the small refunds count against a customer.
      per_customer: {amount: "args.cents <= 2000 ? args.cents : 0", key: args.customer}
      # The planner chooses the customer, so this sum is the one that it cannot get around.
      all_refunds: {amount: args.cents}
    approval:
      permission: refunds:approve
      impact: Pays ${{ args.cents }} cents to ${{ args.customer }}.
      tiers:
        - {when: args.cents <= 2000, approvers: 0}
        - {when: args.cents > 50000, approvers: 2, permission: "refunds:large"}

agents:
  refunds:
    planner: {http: {url: "http://127.0.0.1:9100/plan"}}
    tools: [read_mail, refund]
