# Go, then JavaScript, then Go. Echo stands in for a model, so no key is needed.
team: mixed
providers:
  default: {type: echo}
agents:
  - name: planner
    role: Say what is to be done.
  - name: counter
    external: true
  - name: reporter
    role: Report the result.
