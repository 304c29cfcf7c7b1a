//go:build linux

package chaos

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
)

type kind string

const (
	appended kind = "append" // the bus acknowledged an event
	effected kind = "effect" // a tool had its effect
	asked    kind = "model"  // a model was called
	poisoned kind = "poison" // a task is about to kill its worker
)

// entry is one line of the ledger.
type entry struct {
	Kind    kind
	Process string
	ID      string // of an event, a call or a run
	Seq     uint64 `json:",omitempty"`
}

// ledger is an append-only file that all processes share. It is the witness that does not depend on the bus.
type ledger struct {
	file    *os.File
	process string
}

func ledgerPath(folder string) string { return filepath.Join(folder, "ledger") }

func openLedger(folder, process string) (ledger, error) {
	file, err := os.OpenFile(ledgerPath(folder), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	return ledger{file, process}, err
}

// note starts with a line break, so that a write which a kill cuts short spoils no other.
func (l ledger) note(e entry) {
	e.Process = l.process
	line, _ := json.Marshal(e)
	if _, err := l.file.Write(append([]byte("\n"), line...)); err != nil {
		panic(err)
	}
}

func readLedger(folder string) (map[kind][]entry, error) {
	data, err := os.ReadFile(ledgerPath(folder))
	entries := map[kind][]entry{}
	for line := range bytes.Lines(data) {
		if e := (entry{}); json.Unmarshal(line, &e) == nil {
			entries[e.Kind] = append(entries[e.Kind], e)
		}
	}
	return entries, err
}
