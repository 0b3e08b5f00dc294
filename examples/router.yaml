# A router: its first step classifies a message, and an `if` on each later step picks the agent that answers.
# It needs no model and no service.
#
#   leasehold dev examples/router.yaml
#   leasehold task submit router --input '{"message": "My invoice is wrong"}' --wait

agents:
  router:
    input_schema:
      type: object
      required: [message]
      properties:
        message: {type: string}
    planner:
      workflow:
        - id: topic
          agent: classifier
          with: ${{ input }}
        - id: billing
          if: steps.topic == 'billing'
          agent: billing
          with: ${{ input }}
        - id: general
          if: steps.topic == 'general'
          agent: general
          with: ${{ input }}
        # A step that was skipped is null.
        - finish:
            topic: ${{ steps.topic }}
            reply: "${{ steps.billing != null ? steps.billing : steps.general }}"

  # To have a model classify, give this agent a model planner. The schema holds it to the same two answers.
  classifier:
    output_schema: {enum: [billing, general]}
    planner:
      workflow:
        - finish: "${{ input.message.matches('(?i)invoice|refund|charge') ? 'billing' : 'general' }}"

  billing:
    planner:
      workflow:
        - finish: "Billing will look into this: ${{ input.message }}"

  general:
    planner:
      workflow:
        - finish: "Support will look into this: ${{ input.message }}"
