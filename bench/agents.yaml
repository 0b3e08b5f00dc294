# What the benchmark runs. The harness fills in PLANNER, and TEXT, which makes a step's value about 200 bytes.
allowances:
  all_writes: {max: 1000000000, window: 1d}

tools:
  read: {risk: R0, http: {url: "PLANNER/read"}}
  write: {risk: R2, approval: {auto: "true"}, http: {url: "PLANNER/write"}}
  keyed_write:
    risk: R2
    approval: {auto: "true"}
    business_key: args.order
    draws: {all_writes: {amount: "1"}}
    http: {url: "PLANNER/write"}
  pay: {risk: R3, approval: {permission: pay, impact: "Pays ${{ args.cents }} cents."}, http: {url: "PLANNER/write"}}

agents:
  plain: {planner: {http: {url: "PLANNER/plan"}}}
  reads: {planner: {http: {url: "PLANNER/plan"}}, tools: [read]}
  writes: {planner: {http: {url: "PLANNER/plan"}}, tools: [write]}
  keyed_writes: {planner: {http: {url: "PLANNER/plan"}}, tools: [keyed_write]}
  sets:
    planner:
      workflow:
        - {id: s1, set: {step: 1, text: TEXT}}
        - {id: s2, set: {step: "${{ steps.s1.step + 1 }}", text: TEXT}}
        - {id: s3, set: {step: "${{ steps.s2.step + 1 }}", text: TEXT}}
        - {id: s4, set: {step: "${{ steps.s3.step + 1 }}", text: TEXT}}
        - {id: s5, set: {step: "${{ steps.s4.step + 1 }}", text: TEXT}}
        - {id: s6, set: {step: "${{ steps.s5.step + 1 }}", text: TEXT}}
        - {id: s7, set: {step: "${{ steps.s6.step + 1 }}", text: TEXT}}
        - {id: s8, set: {step: "${{ steps.s7.step + 1 }}", text: TEXT}}
        - {id: s9, set: {step: "${{ steps.s8.step + 1 }}", text: TEXT}}
        - {id: s10, set: {step: "${{ steps.s9.step + 1 }}", text: TEXT}}

  # These park, each for another reason.
  sleeps: {planner: {workflow: [{sleep: 1d}]}}
  listens: {planner: {workflow: [{wait_signal: go}]}}
  pays: {planner: {workflow: [{call: pay, with: {cents: 100}}]}, tools: [pay]}
  asks: {planner: {workflow: [{ask_user: "Which one?"}]}}
  rare: {planner: {workflow: [{ask_user: "Which one?"}]}}
