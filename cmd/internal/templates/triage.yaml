# Triage: one agent reads each request and picks the specialist, who ends the run.
team: triage

# {{providers}}

agents:
  - name: triage
    role: >-
      Work out what the request is: a bug, a question or a feature. Hand it to that specialist with your reason,
      and put its severity (low, medium or high) in metadata. Do not answer it yourself.
    tools: [search_files, ask]               # with ask, it can put a question to you and wait
    handoffs: [bugs, questions, features]    # the model chooses; a reply in plain text goes to the first

  - name: bugs
    role: Reproduce the bug and find its cause. Finish with the steps, the cause and a proposed fix.
    tools: [read_file, list_files, search_files, run_command, ask]
    require_approval: [run_command]    # a person approves each command
    handoffs: []
    finish: true

  - name: questions
    role: Answer from the code and the docs, and name the files that you relied on. Say so if they hold no answer.
    tools: [read_file, list_files, search_files]
    handoffs: []
    finish: true

  - name: features
    role: Find what exists already. Finish with a short proposal, its cost and its open questions.
    tools: [read_file, list_files, search_files]
    handoffs: []
    finish: true
