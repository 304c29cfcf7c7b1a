# With script.yaml, a run that has all that the page draws: branches, a join, a forced handoff and approvals.
team: shop
sandbox: off
providers:
  default: {type: script, file: script.yaml, context_window: 32000, price: {input: 2.5, output: 10}}
agents:
  - {name: architect, role: Plan., tools: [list_files], fan_out: [backend, frontend, docs], handoffs: [reviewer]}
  - {name: backend, role: Build the API., tools: [write_file, search_files], handoffs: []}
  - {name: frontend, role: Build the page., tools: [write_file], handoffs: []}
  - {name: docs, role: Write the manual., tools: [write_file], handoffs: []}
  - {name: reviewer, role: Review., tools: [read_file, edit_file], require_approval: true, handoffs: []}
