package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"example.com/baton/internal/arguments"
	"example.com/baton/internal/secret"
	"example.com/baton/internal/shape"
)

// grace is how long a tool has to return once its context has ended.
const grace = 2 * time.Second

// ErrUnknown is wrapped by a tool that cannot tell whether its call had its
// effect, as when a connection broke. It sets [Result.Unknown].
var ErrUnknown = errors.New("its outcome is unknown: it may or may not have had its effect. Check before you repeat it")

// toolName is what model servers accept as a function's name.
var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// A Registry calls tools by name. It is safe for concurrent use.
type Registry struct{ entries map[string]entry }

type entry struct {
	tool   *Tool
	schema *jsonschema.Resolved
}

// NewRegistry refuses a repeated or unusable name and a broken schema.
func NewRegistry(tools ...*Tool) (*Registry, error) {
	r := &Registry{entries: make(map[string]entry, len(tools))}
	for _, t := range tools {
		if t == nil || t.run == nil {
			return nil, errors.New("a tool has no function: make it with tools.New")
		}
		if !toolName.MatchString(t.Name) {
			return nil, fmt.Errorf("tool %q: a name has 1 to 64 letters, digits, - or _", t.Name)
		}
		if _, taken := r.entries[t.Name]; taken {
			return nil, fmt.Errorf("two tools are named %s", t.Name)
		}
		if t.Schema == nil && t.err != nil {
			return nil, fmt.Errorf("tool %s: %w", t.Name, t.err)
		}
		schema, err := shape.Compile(t.Schema)
		if err != nil && t.foreign {
			schema, err = shape.Compile(json.RawMessage("{}"))
		}
		if err != nil {
			return nil, fmt.Errorf("tool %s: bad schema: %w", t.Name, err)
		}
		r.entries[t.Name] = entry{t, schema}
	}
	return r, nil
}

// Get returns the tool of that name.
func (r *Registry) Get(name string) (*Tool, bool) {
	e, ok := r.entries[name]
	return e.tool, ok
}

// List returns the tools, sorted by name.
func (r *Registry) List() []*Tool {
	list := make([]*Tool, 0, len(r.entries))
	for _, name := range slices.Sorted(maps.Keys(r.entries)) {
		list = append(list, r.entries[name].tool)
	}
	return list
}

// Call validates c and runs it. It returns soon after ctx ends or
// c.Env.Timeout passes, even if the tool does not.
func (r *Registry) Call(ctx context.Context, c Call) Result {
	result, err := r.call(ctx, c)
	result.Name, result.CallID, result.Success = c.Name, c.ID, err == nil
	if err != nil {
		result.Error = err.Error()
	}
	return result.without(secret.Of(c.Env.Secrets...))
}

func (r *Registry) call(ctx context.Context, c Call) (Result, error) {
	if c.NeedsApproval {
		return Result{}, errors.New(approvalRequired)
	}
	t, err := r.admit(&c)
	if err != nil {
		return Result{}, err
	}
	ctx, cancel := c.Env.limit(context.WithValue(ctx, callIDKey{}, c.ID))
	defer cancel()
	if ctx.Err() != nil {
		return Result{}, blame(c.Name, context.Cause(ctx))
	}
	result, err := contain(ctx, c, t.run)
	cutOff := ctx.Err() != nil && !t.ReadOnly
	result.Unknown = err != nil && (result.Unknown || cutOff || errors.Is(err, ErrUnknown))
	if result.Unknown && !errors.Is(err, ErrUnknown) {
		err = fmt.Errorf("%w; %w", err, ErrUnknown)
	}
	return result, blame(c.Name, err)
}

// Preview checks c as far as it can without running it, and returns what an
// approver must see: the command, a unified diff, or else the arguments. Its
// error is the one that Call would report.
//
// Deprecated: Only Baton's runtime needs this.
func (r *Registry) Preview(ctx context.Context, c Call) (string, error) {
	secrets := secret.Of(c.Env.Secrets...)
	t, err := r.admit(&c)
	if err != nil {
		return "", secrets.Error(err)
	}
	text, err := contain(ctx, c, t.preview)
	return secrets.Redact(text), secrets.Error(blame(c.Name, err))
}

// admit finds the tool for c, and repairs and validates the arguments.
func (r *Registry) admit(c *Call) (*Tool, error) {
	e, ok := r.entries[c.Name]
	if !ok {
		return nil, fmt.Errorf("Tool not found: %s", c.Name)
	}
	if c.Arguments = bytes.TrimSpace(c.Arguments); len(c.Arguments) == 0 || string(c.Arguments) == "null" {
		c.Arguments = json.RawMessage("{}")
	}
	c.Arguments = arguments.Repair(e.tool.Schema, c.Arguments)
	return e.tool, blame(c.Name, validate(e.schema, c.Arguments))
}

// blame words an error the way HandoffKit does.
func blame(name string, err error) error {
	if err == nil || errors.As(err, new(blockedError)) {
		return err
	}
	heading := "Tool '" + name + "' failed"
	if errors.As(err, new(argumentError)) {
		heading = "Invalid arguments for " + name
	}
	return fmt.Errorf("%s: %w", heading, err)
}

// contain runs fn so that neither a panic nor a hang reaches the caller.
func contain[Out any](ctx context.Context, c Call, fn func(context.Context, Call) (Out, error)) (Out, error) {
	var none Out
	if ctx.Err() != nil {
		return none, context.Cause(ctx)
	}
	var out Out
	err := errors.New("it ended without a result")
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("panic: %v", p)
			}
		}()
		out, err = fn(ctx, c)
	}()
	select {
	case <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(grace):
			return none, fmt.Errorf("%w; it has not stopped, so %w", context.Cause(ctx), ErrUnknown)
		}
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) && !errors.Is(err, ErrUnknown) {
		return out, context.Cause(ctx)
	}
	return out, err
}

// limit applies the Timeout to ctx.
func (e Env) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if e.Timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, e.Timeout, timeoutError(e.Timeout))
}

type timeoutError time.Duration

func (t timeoutError) Error() string { return "timed out after " + time.Duration(t).String() }
func (timeoutError) Unwrap() error   { return context.DeadlineExceeded }
