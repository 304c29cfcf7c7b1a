# A parallel campaign: the lead splits a task, workers do the parts side by side, and the lead gets their joined results.
# To split the work yourself, list the parts in a file: baton run --coordination FILE
team: parallel

# {{providers}}

agents:
  - name: lead
    role: >-
      Split the task into parts that touch different files, and start a worker on each with fan_out,
      giving it the paths that it owns. When the results come back, check that they fit together,
      mend what does not, and finish.
    tools: [diff, read_file, list_files, search_files, write_file, edit_file, run_command, state_get, ask]
    require_approval: [run_command]    # a person approves each command; true gates writes too
    fan_out: [worker]                  # whom it may start in parallel, any number of times
    handoffs: []
    finish: true

  - name: worker
    role: >-
      Do your part, within the paths that you own. Add a line about it to CHANGELOG.md with append_file,
      record under the key "findings" whatever the others should know, and finish.
    tools: [read_file, list_files, search_files, write_file, edit_file, append_file, state_get, state_append]

conflict_zones:
  - {path: CHANGELOG.md, rule: append_only}      # anyone adds, and nobody changes what is there
  - {path: README.md, rule: coordinator_only}    # only the first agent writes

limits:
  max_branches: 16    # in the whole run
