# A coding team: plan, build, review. A task goes to the first agent.
team: coding

# {{providers}}

agents:
  - name: architect
    role: >-
      Read the code that the task touches, and plan the smallest change that does all of it.
      Hand off your decisions, each with its rationale, the files that matter and the next steps.
    tools: [read_file, list_files, search_files, ask]    # with ask, it can put a question to you and wait
    # requires: [decisions, next_steps]    # a handoff without these is sent back

  - name: coder
    role: >-
      Make the change, in the style of the code around it, with tests. Run the tests and mend what fails.
      Hand off what you did, and what you could not do.
    tools: [read_file, list_files, search_files, write_file, edit_file, run_command, ask]
    require_approval: [run_command]    # a person approves each command; true gates writes too
    on_error: architect                # who takes over when its calls keep failing

  # A program can be an agent too. If it fails, its output goes to on_error.
  # - name: tests
  #   command: [go, test, ./...]
  #   on_error: coder

  - name: reviewer
    role: >-
      Check the change against the task, its constraints and the repository's instructions. See it for yourself,
      with the diff tool, and run the tests. If something is wrong or missing,
      hand back to the coder and say exactly what. Otherwise finish, with a summary for the user.
    tools: [diff, read_file, list_files, search_files, run_command]
    require_approval: [run_command]
    handoffs: [coder]    # whom it may hand back to; the last agent may also finish

# Without these, a run has 50 handoffs, 50 model calls a turn, and no limit on tokens or time.
# limits: {max_hops: 12, max_tokens: 2000000, run_timeout: 1h, wait_timeout: 30m}
