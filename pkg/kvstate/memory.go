package kvstate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Memories go into every prompt of their agent, so they are kept small.
const (
	maxMemories    = 50
	maxMemoryBytes = 1000
	maxMemoryTotal = 8000
)

// Remember keeps text for an agent across runs, unless it is there already.
// A memory has at most 1,000 bytes. An agent keeps its newest 50, within 8,000
// bytes in all.
//
// Deprecated: Only Baton's runtime needs this.
func (s *Store) Remember(ctx context.Context, team, agent, text string) error {
	text = strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD"))
	if text == "" {
		return errors.New("there is nothing to remember: the text is blank")
	}
	if len(text) > maxMemoryBytes {
		return fmt.Errorf("a memory has at most %d bytes, and this one has %d: shorten it", maxMemoryBytes, len(text))
	}
	bucket, key := s.Bucket(MemoryBucket), memoryKey(team, agent)
	return contend(ctx, func() error {
		memories, from, err := load[[]string](ctx, bucket, key)
		if err != nil || slices.Contains(memories, text) {
			return err
		}
		return save(ctx, bucket, key, newestThatFit(append(memories, text)), from.revision)
	})
}

// Memories returns what an agent remembers, oldest first.
func (s *Store) Memories(ctx context.Context, team, agent string) ([]string, error) {
	memories, _, err := load[[]string](ctx, s.Bucket(MemoryBucket), memoryKey(team, agent))
	return memories, err
}

func memoryKey(team, agent string) string {
	return keyPart(team) + "." + keyPart(agent)
}

func newestThatFit(memories []string) []string {
	total := 0
	for i, memory := range slices.Backward(memories) {
		total += len(memory)
		if total > maxMemoryTotal || len(memories)-i > maxMemories {
			return memories[i+1:]
		}
	}
	return memories
}
