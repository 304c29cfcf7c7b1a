package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/handoff"
)

// ReadInput reads a file, or standard input for "-". It stops at once past [handoff.MaxSize].
func ReadInput(cmd *cobra.Command, name string) ([]byte, error) {
	in := cmd.InOrStdin()
	if name != "-" {
		f, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		in = f
	}
	data, err := io.ReadAll(io.LimitReader(in, handoff.MaxSize+1))
	if len(data) > handoff.MaxSize {
		return nil, fmt.Errorf("%s is too large: the limit is %d MiB", InputName(name), handoff.MaxSize>>20)
	}
	return data, err
}

// ReadState reads a state in any of its forms, and says on standard error how it was understood.
// If sort is not nil, it places what the rules leave over.
func ReadState(cmd *cobra.Command, name string, sort handoff.Sorter) (handoff.State, error) {
	data, err := ReadInput(cmd, name)
	if err != nil {
		return handoff.State{}, err
	}
	doc, err := handoff.ParseSorted(data, sort)
	if err == nil {
		err = cmd.Context().Err() // an interrupt is no failure of the sorter, to be passed over
	}
	if err != nil {
		return doc.State, fmt.Errorf("%s: %w", InputName(name), err)
	}
	for _, remark := range doc.Remarks {
		term.Printf(cmd.ErrOrStderr(), "%s: %s\n", InputName(name), remark)
	}
	return doc.State, nil
}

// InputName returns what to call an input in a message.
func InputName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return name
}
