# A review loop: the author works until the reviewer accepts. Only the reviewer can end the run.
team: review

# {{providers}}

agents:
  - name: author
    role: >-
      Do what the task asks. When the work comes back from review, deal with every point,
      and say for each what you changed or why you did not.
    tools: [read_file, list_files, search_files, write_file, edit_file, run_command, ask]    # with ask, it can put a question to you and wait
    require_approval: [run_command]    # a person approves each command; true gates writes too

  - name: reviewer
    role: >-
      Check the work against the task and its constraints. Do not go by the author's summary:
      see the change with the diff tool, and run the tests.
      Hand it back with one next step for each fault, or finish if you find none.
    tools: [diff, read_file, list_files, search_files, run_command]    # no tool to edit what it judges
    require_approval: [run_command]
    handoffs: [author]

limits:
  max_hops: 10    # about five rounds; then the run fails, and says why
