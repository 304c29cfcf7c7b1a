# A team of programs: a coding CLI does the work, and a test script judges it.
# Baton calls no model here, and carries the state between the two.
#
# Programs run in the workspace, so copy coding-cli.sh and run-tests.sh to its top, and then:
#   CODING_CLI='claude -p --permission-mode acceptEdits' TEST_COMMAND='go test ./...' \
#     baton run --config programs.yaml "Add CSV export"
team: programs
agents:
  - name: coder
    command: [sh, coding-cli.sh]
    input: markdown                             # the handoff document comes on standard input
    env: [ANTHROPIC_API_KEY, OPENAI_API_KEY]    # a program sees only the secrets named here

  - name: tests
    command: [sh, run-tests.sh]
    on_error: coder                             # a non-zero exit goes there, with the output

# In the sandbox, only the workspace can be written. Name the folders in which your CLI keeps its own state:
# caches: [~/.claude]

limits:
  max_hops: 10       # five tries
  turn_timeout: 1h
