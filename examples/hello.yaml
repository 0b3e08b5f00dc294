# A workflow that needs no model and no service.
#
#   leasehold dev examples/hello.yaml
#   leasehold task submit hello --input '{"name": "world"}' --watch

agents:
  hello:
    input_schema:
      type: object
      required: [name]
      properties:
        name: {type: string}
    planner:
      workflow:
        - id: greeting
          set: Hello, ${{ input.name }}!
        # A sleeping task holds no worker, and outlives a restart.
        - sleep: 1s
        - finish: ${{ steps.greeting }}
