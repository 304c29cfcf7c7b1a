package journal

import (
	"fmt"
	"slices"
	"sync"

	"example.com/baton/internal/run"
	"example.com/baton/internal/secret"
	"example.com/baton/pkg/handoff"
)

// secrets are values that are removed from whatever is stored.
type secrets struct {
	mu  sync.RWMutex
	set secret.Set
}

// Conceal keeps the values out of every later event and stored output, unless they are [secret.Weak].
func (j *Journal) Conceal(values ...string) {
	j.secrets.mu.Lock()
	defer j.secrets.mu.Unlock()
	j.secrets.set = j.secrets.set.With(values...)
}

// Secrets returns the concealed values.
func (j *Journal) Secrets() secret.Set {
	j.secrets.mu.RLock()
	defer j.secrets.mu.RUnlock()
	return j.secrets.set
}

// Redact returns text without the concealed values. Redact before cutting: half a secret is not found.
func (j *Journal) Redact(text string) string { return j.Secrets().Redact(text) }

// CheckWords returns an error if a task or a constraint holds a secret. The log would alter it, and no agent may work from that.
func (j *Journal) CheckWords(s handoff.State) error {
	secrets := j.Secrets()
	for i, text := range slices.Concat([]string{s.Task}, s.Constraints) {
		what := "a constraint"
		if i == 0 {
			what = "the task"
		}
		if source, found := secrets.Source(text); found {
			return fmt.Errorf("%s holds a secret (%s), which may not be stored or sent to a model: name its variable instead", what, source)
		}
	}
	if context := run.ContextIn(s); !context.IsZero() {
		encoded, _ := context.MarshalJSON() // an Object always encodes
		if source, found := secrets.Source(string(encoded)); found {
			return fmt.Errorf("the context holds a secret (%s), which may not be stored: name its variable instead", source)
		}
	}
	return nil
}
