package tools

import (
	"context"
	"io"

	"example.com/baton/pkg/tools/internal/proc"
	"example.com/baton/pkg/tools/internal/sandbox"
)

// A Stream is a program that is spoken to while it runs.
//
// Deprecated: Only Baton's runtime needs this.
type Stream struct {
	Argv []string
	// Variables, as NAME=value, are set on top of those that any command gets.
	Variables []string
	// Reads are paths that it must see, even where the sandbox has an empty /tmp.
	Reads []string
	// Nests is set if it starts a sandbox of its own.
	Nests          bool
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run is [RunProgram] without a time limit. It returns the exit code.
func (s Stream) Run(ctx context.Context, env Env) (int, error) {
	spec, _, release, err := env.prepare(ctx, s.Argv, ".", sandbox.Box{Reads: s.Reads, Nests: s.Nests})
	if err != nil {
		return -1, err
	}
	defer release()
	spec.Env, spec.Stdin, spec.Stdout, spec.Stderr = append(spec.Env, s.Variables...), s.Stdin, s.Stdout, s.Stderr
	return proc.Run(ctx, spec)
}
