package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// contextFlag is --context on a command that starts a run. It adds to the task's context,
// but a bare name is still that of the nats CLI's context, as on every other command.
type contextFlag struct {
	cmd    *cobra.Command
	values *map[string]any
}

func (f contextFlag) Set(text string) error {
	more := map[string]any{}
	switch key, value, isPair := strings.Cut(text, "="); {
	case strings.HasPrefix(strings.TrimSpace(text), "{"):
		if err := decodeObject(text, &more); err != nil {
			return fmt.Errorf("it is no JSON object: %w", err)
		}
	case !isPair:
		return f.ofBus().Set(text)
	case key == "":
		return errors.New("it has no key: give KEY=VALUE")
	default:
		more[key] = value
	}
	if *f.values == nil {
		*f.values = map[string]any{}
	}
	maps.Copy(*f.values, more)
	return nil
}

// String returns only the name, which is what a later command needs to reach the same bus.
func (f contextFlag) String() string {
	if !f.cmd.HasParent() {
		return ""
	}
	return f.ofBus().String()
}

func (contextFlag) Type() string { return "string" }

func (f contextFlag) ofBus() pflag.Value {
	return f.cmd.Root().PersistentFlags().Lookup("context").Value
}

// decodeObject keeps every digit of a number, which may be an id.
func decodeObject(text string, into *map[string]any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("something follows the closing brace")
	}
	return nil
}
