# yaml-language-server: $schema=leasehold.schema.json

agents:
  # A fixed workflow, which needs no model and no service.
  starter:
    input_schema:
      type: object
      required: [name]
      properties:
        name: {type: string}
        confirm: {type: boolean}
    planner:
      workflow:
        - id: greeting
          set: Hello, ${{ input.name }}!
        # With "confirm": true the task waits in the review queue. Answer in the console, or with `leasehold review`.
        - id: answer
          if: has(input.confirm) && input.confirm
          ask_user: Shall I say "${{ steps.greeting }}"?
          schema: {type: boolean}
        - finish: "${{ steps.answer == false ? 'Not said.' : steps.greeting }}"

#  # Next: a model that proposes a write, which runs only once a person has approved it.
#  assistant:
#    planner: {model: main, instructions: Turn the report into one clear ticket.}
#    tools: [create_ticket]
#    budget: {max_steps: 10}
#
#models:
#  main:
#    api: openai-chat
#    base_url: http://127.0.0.1:8000/v1
#    name: your-model
#    api_key: {env: MODEL_KEY}
#
#tools:
#  create_ticket:
#    description: Open a ticket.
#    risk: R2
#    parameters: {type: object, required: [title], properties: {title: {type: string}}}
#    http: {url: "http://127.0.0.1:9000/tickets"}
