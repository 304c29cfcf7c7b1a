package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"
)

// Hint returns a baton command line for a person to paste. It reaches the same bus as cmd.
func Hint(cmd *cobra.Command, args ...string) string {
	line := "baton"
	for _, arg := range args {
		line += " " + Quote(arg)
	}
	return line + Given(cmd, "data", "nats", "context", "creds", "tlsca", "tlscert", "tlskey")
}

// Given returns those of the named flags that cmd was given, as the end of a command line.
func Given(cmd *cobra.Command, names ...string) (line string) {
	for _, name := range names {
		switch f := cmd.Flags().Lookup(name); {
		case f == nil || !f.Changed || name == "context" && f.Value.String() == "":
		case f.Value.Type() == "bool":
			if f.Value.String() == "true" {
				line += " --" + name
			}
		case name == "nats" && strings.Contains(f.Value.String(), "@"):
			line += ` --nats "$NATS_URL"` // the URL holds a secret
		default:
			line += " --" + name + " " + Quote(f.Value.String())
		}
	}
	return line
}

// Quote returns a text as one word of a shell.
func Quote(word string) string {
	if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil {
		return quoted
	}
	return strconv.Quote(word)
}
