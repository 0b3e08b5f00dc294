models:
  main:
    api: openai-chat
    base_url: http://127.0.0.1:8000/v1 # `run` puts MODEL_URL here, or else the stand-in's address.
    name: local
    params: {max_tokens: 300}
    # api_key: {env: MODEL_KEY}

agents:
  support:
    planner:
      model: main
      instructions: |
        You answer a shop's customers, briefly. Look an order up before you speak of it or refund it.
        Refund an order only if the customer asks for that.
      actions: [] # It asks its questions in plain words.
    tools: [get_order, refund]
    memory: true
    budget: {max_steps: 10}

tools:
  get_order:
    description: Look up one of the customer's orders.
    risk: R0
    parameters: &order
      type: object
      required: [order]
      additionalProperties: false
      properties:
        order: {type: string}
    http:
      url: http://127.0.0.1:9000/shop/orders/{order}
      headers: &from_leasehold
        Authorization: {env: SHOP_SECRET, prefix: "Bearer "}

  refund:
    description: Pay back the whole price of an order.
    risk: R3 # Someone other than the customer must approve it.
    parameters: *order
    approval: {permission: "refunds:approve", impact: "Pays back order ${{ args.order }} to ${{ user }}."}
    http: {url: "http://127.0.0.1:9000/shop/refunds", headers: *from_leasehold}
    lookup: {url: "http://127.0.0.1:9000/shop/refunds/{idempotency_key}", found: response.status == 200}
    business_key: user + '/' + args.order # Asking again in a later turn pays nothing more.
