# WORLD stands for the receiver's URL.
allowances:
  purse: {max: 2, window: 1d}
tools:
  capped:
    {risk: R2, http: {url: WORLD/capped}, approval: {auto: true}, retry: {initial: 50ms},
     draws: {purse: {amount: '1', key: args.purse}}}
  large:
    {risk: R3, http: {url: WORLD/large}, retry: {initial: 50ms}, approval: {permission: approve, tiers: [{approvers: 2}]}}
  read: {risk: R0, http: {url: WORLD/read}, retry: &retry {initial: 50ms}}
  idempotent: {risk: R2, http: {url: WORLD/idempotent}, approval: {auto: true}, retry: *retry, idempotent: true}
  findable:
    {risk: R2, http: {url: WORLD/findable}, approval: {auto: true}, retry: *retry,
     lookup: {url: 'WORLD/find/{idempotency_key}', found: response.status == 200}}
  bare: {risk: R2, http: {url: WORLD/bare}, approval: {auto: true}, retry: *retry}
  pay: {risk: R3, permission: use, http: {url: WORLD/pay}, approval: {permission: approve}, retry: *retry}
  keyed: {risk: R2, http: {url: WORLD/keyed}, approval: {auto: true}, retry: *retry, business_key: args.mark}
  slow: {risk: R2, http: {url: WORLD/slow}, approval: {auto: true}, retry: *retry, callback: {timeout: 20s, base_url: WORLD}}
  attach: {risk: R2, http: {url: 'WORLD/attach/{mark}', encoding: raw}, approval: {auto: true}, retry: *retry}
  app_idempotent: {risk: R2, app: shop, approval: {auto: true}, retry: *retry, idempotent: true}
  app_findable: {risk: R2, app: shop, approval: {auto: true}, retry: *retry, lookup: {found: response.status == 200}}
  app_bare: {risk: R2, app: shop, approval: {auto: true}, retry: *retry}
agents:
  connected: {planner: {app: shop}, tools: [read, app_idempotent, app_findable, app_bare, pay], retry: *retry}
  script:
    {planner: {http: {url: WORLD/script}, shadow: true}, spawns: [script], retry: *retry,
     tools: [read, idempotent, findable, bare, pay, app_bare, capped, large, keyed, slow, attach]}
  chat: {planner: {http: {url: WORLD/chat}, messages: true}, tools: [read, bare, pay], retry: *retry}
  assistant: {planner: {model: streaming}, tools: [bare], retry: *retry}
models:
  streaming: {api: openai-chat, base_url: WORLD/model, name: m}
gateways:
  shop: {tools: [idempotent, bare, pay], wait: 0s, dedupe: 1d}
