# The model and the tools of docs/versions.md, which shop_and_model.py serves.
models:
  main: {api: openai-chat, base_url: "http://127.0.0.1:9000/v1", name: stand-in}

tools:
  get_order:
    description: Look up an order.
    risk: R0
    parameters: &order {type: object, required: [order], properties: {order: {type: string}}}
    http: {url: "http://127.0.0.1:9000/orders/{order}"}
  get_policy:
    description: Read the returns policy.
    risk: R0
    http: {url: "http://127.0.0.1:9000/policy"}
  refund:
    description: Pay an order back.
    risk: R2
    parameters: *order
    http: {url: "http://127.0.0.1:9000/refunds"}
    approval: {auto: "true"}
