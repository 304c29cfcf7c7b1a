package journal

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"
)

// shortestSecret spares the placeholders that local servers take as keys, such as "ollama".
const shortestSecret = 8

// secrets are values that are removed from whatever is stored.
type secrets struct {
	mu     sync.RWMutex
	values [][]byte
}

// Conceal keeps the values out of every later event and stored output.
func (j *Journal) Conceal(values ...string) {
	s := j.secrets
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if len(value) < shortestSecret {
			continue
		}
		var quoted bytes.Buffer
		enc := json.NewEncoder(&quoted)
		enc.SetEscapeHTML(false)
		_ = enc.Encode(value) // a string always encodes
		for _, form := range [][]byte{quoted.Bytes()[1 : quoted.Len()-2], []byte(value)} {
			if !slices.ContainsFunc(s.values, func(known []byte) bool { return bytes.Equal(known, form) }) {
				s.values = append(s.values, form)
			}
		}
	}
}

// Redact returns text without the concealed values. Redact before cutting: half a secret is not found.
func (j *Journal) Redact(text string) string { return string(j.secrets.strip([]byte(text))) }

func (s *secrets) in(data []byte) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.values, func(value []byte) bool { return bytes.Contains(data, value) })
}

func (s *secrets) strip(data []byte) []byte {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, value := range s.values {
		if bytes.Contains(data, value) {
			data = bytes.ReplaceAll(data, value, []byte("[redacted]"))
		}
	}
	return data
}
