# leasehold eval cases.yaml
definitions: [leasehold.yaml]
agent: starter

cases:
  - name: greets
    input: {name: world}
    expect: {output: "Hello, world!"}

  - name: takes no for an answer
    input: {name: world, confirm: true}
    reviews: [{kind: question, decision: answer, answer: false}]
    expect: {output: Not said.}
