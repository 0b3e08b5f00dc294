# The first version of the agent in docs/versions.md. It has the fault that the guide finds.
agents:
  returns:
    planner: {model: main, instructions: Refund the order if the returns policy allows it.}
    tools: [get_order, refund]
