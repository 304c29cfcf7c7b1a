// Package tools holds what an agent can do besides talk: typed Go functions,
// the built-in file, shell and text tools, and the tools of MCP servers.
//
// A [Tool] is made by [New] and called through a [Registry], which validates
// the arguments first. Whatever goes wrong becomes a failed [Result] that a
// model can read and correct. Tools keep no state: each [Call] carries its
// [Env], and each result reports its [Effects].
//
// Arguments are untrusted. File tools cannot leave the workspace. Commands
// pass a guard that catches accidents, run in a sandbox where there is one,
// and do not outlive the process that started them. To that end, on Unix, the
// program's own executable is started again as a watchdog, and this package
// takes it over during initialisation, before main runs.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
)

// A Tool is something that a model can call. Set its fields before it is
// given to [NewRegistry].
type Tool struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage
	// Repeatable says that a call cut off by a crash may be run again.
	Repeatable bool
	// ReadOnly says that the tool neither writes nor runs anything.
	ReadOnly bool
	// NeedsApproval, if set, says from its arguments whether a call waits for a person. [When] makes one.
	NeedsApproval func(ctx context.Context, arguments json.RawMessage) bool

	run     func(context.Context, Call) (Result, error)
	preview func(context.Context, Call) (string, error)
	foreign bool  // the schema is a server's, which checks what we cannot
	err     error // why no schema could be derived
}

// New makes a tool of fn. The schema comes from In, a struct or a map: a field
// is required unless its json tag has omitempty or omitzero, and its jsonschema
// tag describes it. [NewRegistry] reports an In that has no schema.
//
// A string Out is shown to the model as it is, and any other as JSON. An error
// or a panic is a failed call.
func New[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) *Tool {
	return define(name, description, func(ctx context.Context, _ Env, in In) (Result, error) {
		out, err := fn(ctx, in)
		if err != nil {
			text, _ := any(out).(string)
			return Result{Text: text}, err
		}
		return resultOf(out)
	})
}

// When returns a [Tool.NeedsApproval] that asks a person when risky says so, or the arguments are no In.
func When[In any](risky func(context.Context, In) bool) func(context.Context, json.RawMessage) bool {
	return func(ctx context.Context, arguments json.RawMessage) bool {
		in, err := decode[In](arguments)
		return err != nil || risky(ctx, in)
	}
}

// define is New for tools that use the Env and report effects.
func define[In any](name, description string, fn func(context.Context, Env, In) (Result, error)) *Tool {
	t := &Tool{Name: name, Description: description, run: typed(fn)}
	t.Schema, t.err = schemaOf[In]()
	t.preview = func(_ context.Context, c Call) (string, error) {
		if _, err := decode[In](c.Arguments); err != nil {
			return "", err
		}
		return indent(c.Arguments)
	}
	return t
}

// typed lets fn take the arguments of a call as an In.
func typed[In, Out any](fn func(context.Context, Env, In) (Out, error)) func(context.Context, Call) (Out, error) {
	return func(ctx context.Context, c Call) (out Out, err error) {
		in, err := decode[In](c.Arguments)
		if err != nil {
			return out, err
		}
		return fn(ctx, c.Env, in)
	}
}

func resultOf(out any) (Result, error) {
	if text, ok := out.(string); ok {
		return Result{Text: text}, nil
	}
	value, err := encode(out)
	if err != nil {
		return Result{}, fmt.Errorf("its result is not JSON: %w", err)
	}
	return Result{Text: string(value), Value: value}, nil
}

// encode is json.Marshal without HTML escapes, which models read badly.
func encode(v any) (json.RawMessage, error) {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	err := e.Encode(v)
	return bytes.TrimSpace(b.Bytes()), err
}

func indent(data json.RawMessage) (string, error) {
	var b bytes.Buffer
	err := json.Indent(&b, data, "", "  ")
	return b.String(), err
}

type callIDKey struct{}

// CallID returns the id of the call that ctx belongs to. It stays the same
// when the call is repeated, so it serves as an idempotency key.
func CallID(ctx context.Context) string {
	id, _ := ctx.Value(callIDKey{}).(string)
	return id
}

// Builtins returns new copies of the file, shell and text tools. They act on
// the Env of each call.
//
// Deprecated: Only Baton's runtime needs this. An agent gets these tools by naming them.
func Builtins() []*Tool {
	return []*Tool{
		readOnly(define("read_file", "Read a text file.", readFile)),
		readOnly(define("list_files", "List a folder, or find files by name.", listFiles)),
		readOnly(define("file_exists", "Tell whether a file or folder exists.", fileExists)),
		readOnly(define("search_files", "Find lines that match a regular expression.", searchFiles)),
		repeatable(writer[writeArgs]("write_file", "Create or replace a file.")),
		writer[editArgs]("edit_file", "Replace text in a file. It must occur exactly once, unless replace_all is set."),
		writer[appendArgs]("append_file", "Add text to the end of a file."),
		commandTool(),
		readOnly(New("summarize_text", "Shorten text to its beginning.", summarizeText)),
		readOnly(New("extract_keywords", "List the ten most frequent words.", extractKeywords)),
	}
}

func repeatable(t *Tool) *Tool {
	t.Repeatable = true
	return t
}

func readOnly(t *Tool) *Tool {
	t.ReadOnly = true
	return repeatable(t)
}
