package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/pickup"
	"example.com/baton/internal/transcript"
	"example.com/baton/pkg/kvstate"
)

// Receipt is what the claim tool tells a holder. In a transcript, it shows that a lease is that session's own.
func Receipt(holder string) string { return "Your claims are in the name of " + holder + "." }

// Writes returns the paths that a file tool is about to change.
func (e Event) Writes() []string {
	if e.Name != "PreToolUse" && e.Name != "BeforeTool" {
		return nil
	}
	return transcript.Written(e.Tool, e.Input)
}

// Refusal says why the write must not happen, or is "" if nobody else holds any of its paths.
func (e Event) Refusal(ctx context.Context, leases []kvstate.Lease) string {
	for _, lease := range leases {
		for _, path := range e.Writes() {
			name := pickup.Within(lease.Workspace, cmp.Or(e.Dir, lease.Workspace), path)
			covers := func(pattern string) bool { return kvstate.Match(pattern, name) }
			if name != "" && slices.ContainsFunc(lease.Patterns, covers) && !e.holds(ctx, lease) {
				return fmt.Sprintf("%s is held by %s (%s), so it was not changed. Do not change it by other means: work on something else, or tell the user. "+
					"Baton's claim tool succeeds once the path is free, or if the claim is your own, and then you can try again.", name, lease.Agent, lease.Holder)
			}
		}
	}
	return ""
}

func (e Event) holds(ctx context.Context, lease kvstate.Lease) bool {
	const flush = 300 * time.Millisecond // a transcript is written a moment after the fact
	receipt := []byte(Receipt(lease.Holder))
	return e.recorded(receipt) || e.Transcript != "" && bus.Sleep(ctx, flush) && e.recorded(receipt)
}

func (e Event) recorded(text []byte) bool {
	has := func(data []byte, _ error) bool { return bytes.Contains(data, text) }
	if e.Transcript == "" {
		return slices.ContainsFunc(e.Messages, func(m json.RawMessage) bool { return has(m, nil) })
	}
	if has(os.ReadFile(e.Transcript)) {
		return true
	}
	// Claude Code's subagents share its claims, and have transcripts of their own.
	folder := strings.TrimSuffix(e.Transcript, ".jsonl")
	names, _ := doublestar.Glob(os.DirFS(folder), "subagents/**/*.jsonl") // the pattern is valid
	return slices.ContainsFunc(names, func(name string) bool { return has(os.ReadFile(folder + "/" + name)) })
}
