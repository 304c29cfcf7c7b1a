package run

import (
	"fmt"
	"maps"
	"slices"

	"example.com/baton/pkg/handoff"
)

// contextKey is where a task in JSON has its context.
const contextKey = "context"

// longestContext is in bytes. Every handoff carries it.
const longestContext = 64 << 10

// WithContext returns a state as a task or a program's input has it, with the context as one of its keys.
func WithContext(s handoff.State, context handoff.Object) handoff.State {
	if !context.IsZero() {
		encoded, _ := context.MarshalJSON() // an Object always encodes
		s.Extra = s.Extra.With(contextKey, encoded)
	}
	return s
}

// ContextIn returns the context of a task. Only an object is one: other values are for the model to read.
func ContextIn(task handoff.State) (context handoff.Object) {
	if given, ok := task.Extra.Get(contextKey); ok && context.UnmarshalJSON(given) != nil {
		return handoff.Object{}
	}
	return context
}

// Untrusted returns a state that a model may have written, with what would pass for a context as ordinary metadata.
func Untrusted(s handoff.State) handoff.State {
	if ContextIn(s).IsZero() {
		return s
	}
	given, _ := s.Extra.Get(contextKey)
	key := contextKey
	for _, taken := s.Metadata.Get(key); taken; _, taken = s.Metadata.Get(key) {
		key += "_"
	}
	s.Metadata, s.Extra = s.Metadata.With(key, given), withoutContext(s.Extra)
	return s
}

func withoutContext(keys handoff.Object) (rest handoff.Object) {
	for key, value := range keys.All() {
		if key != contextKey {
			rest = rest.With(key, value)
		}
	}
	return rest
}

// takeContext moves a task's context out of its state, which models see.
func takeContext(task handoff.State) (handoff.State, handoff.Object, error) {
	context := ContextIn(task)
	if context.IsZero() {
		return task, context, nil
	}
	if given, _ := task.Extra.Get(contextKey); len(given) > longestContext {
		return task, context, fmt.Errorf("the context has %d KiB, and may have %d at most", (len(given)+1023)>>10, longestContext>>10)
	}
	task.Extra = withoutContext(task.Extra)
	return task, context, nil
}

// HasContext reports whether the run has this context, in any order. A run of the first format has it in its state.
func (b *Branch) HasContext(context handoff.Object) bool {
	own := ContextIn(WithContext(b.State, b.Progress.Context))
	return maps.EqualFunc(maps.Collect(own.All()), maps.Collect(context.All()), slices.Equal)
}
