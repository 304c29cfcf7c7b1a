# The team of baton demo. Its replies come from a script; the files, the commands and the handoffs are real.
#
# To run it as daemons, with an empty folder as the workspace:
#   coordinatord --config demo.yaml &
#   agentd --config demo.yaml --workspace calculator --agent architect --agent coder &
#   agentd --config demo.yaml --workspace calculator --agent tester --agent reporter &
#   baton submit --team demo --wait "Build a calculator CLI in Go"
team: demo
providers:
  default: {type: script, file: demo.script.yaml}
agents:
  - name: architect
    role: Design the program, and keep it small. Hand off your decisions, each with its rationale, and the next steps.
    tools: [list_files, read_file]
    requires: [decisions, next_steps]

  - name: coder
    role: >-
      Write the program in the workspace's top folder, with go.mod and table-driven tests, and hand off to the tester.
      If the tests come back failed, mend the cause. Never weaken a test.
    tools: [list_files, read_file, write_file, edit_file]

  # A program, so its verdict is the exit status of go test, whatever a model or a script says.
  - name: tester
    command: [go, test, -vet=off, ./...]    # with a new build cache, vet would take seconds
    on_error: coder

  - name: reporter
    role: Try the program once with go run, write a short README.md, and finish with a summary of what was built and its limits.
    tools: [read_file, write_file, run_command]
limits: {max_hops: 12}
