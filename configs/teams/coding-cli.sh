#!/bin/sh
# Wraps a coding CLI as a program agent. CODING_CLI is any command line that reads a
# prompt on standard input, edits the files of the current folder, and prints what it did.
# That plain text becomes the handoff's summary.
set -eu
: "${CODING_CLI:?set it to a command that reads a prompt on standard input}"

{
	echo "Carry on the work in this handoff. Obey its Critical Context, and keep to its decisions."
	echo "If it shows failed tests, mend the cause. End with a short summary of what you changed."
	echo
	cat
} | sh -c "$CODING_CLI"
