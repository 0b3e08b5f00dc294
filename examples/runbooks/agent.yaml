# An agent that answers on-call questions from the runbooks in files/.
# scripts/real-model runs it from start to end on a local model. To run it yourself, name your model below, and put
# mcp-server-filesystem (npm: @modelcontextprotocol/server-filesystem) on PATH. Its input is the question:
#
#   leasehold dev examples/runbooks/agent.yaml
#   leasehold task submit runbooks --watch \
#     --input '"Read disk-full.txt. What should I do when the disk is full?"'

models:
  local:
    api: openai-chat
    base_url: http://127.0.0.1:8000/v1
    name: local
    params: {temperature: 0, max_tokens: 512}

mcp_servers:
  files:
    # The folder is relative to where `apply` and the worker run: the repository's root.
    command: [mcp-server-filesystem, examples/runbooks/files]

tools:
  # Declared rather than imported, as the server's own long description drowns a small model.
  read_runbook:
    description: Read one runbook.
    risk: R0
    parameters:
      type: object
      required: [path]
      additionalProperties: false
      properties:
        path: {type: string}
    mcp: {server: files, tool: read_text_file}

agents:
  runbooks:
    planner:
      model: local
      instructions: You help the on-call engineer. Read the runbook first, then answer from it.
      actions: [] # Nobody is there to ask or hand off to.
    tools: [read_runbook]
    budget: {max_steps: 5, deadline: 5m}
