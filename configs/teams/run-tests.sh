#!/bin/sh
# Wraps a test command as a program agent. If the tests fail, so does this script, and
# their output goes to the agent's on_error. If they pass, it prints a JSON update.
set -eu
: "${TEST_COMMAND:?set it to the command that runs your tests}"

sh -c "$TEST_COMMAND" >&2 </dev/null
echo '{"summary": "The change is made, and the tests pass.", "completed": ["Passed the tests"], "next_steps": []}'
