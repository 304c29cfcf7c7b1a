package baton

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/baton/internal/backup"
	"example.com/baton/internal/bus"
)

// Backup describes a backup file.
type Backup struct {
	Format  int       `json:"format"`
	Version string    `json:"version"` // of the Baton that wrote it
	Created time.Time `json:"created"`
	Events  uint64    `json:"events"`
	Tasks   uint64    `json:"tasks"` // that waited for a coordinator
}

func describeBackup(m backup.Manifest) Backup {
	return Backup{Format: m.Format, Version: m.Version, Created: m.Created, Events: m.Messages(bus.LogStream), Tasks: m.Messages(bus.TaskStream)}
}

// Backup writes one file with all that the bus needs to go on, while work continues.
// The file appears whole or not at all, and only its owner can read it.
func (c *Client) Backup(ctx context.Context, path string) (Backup, error) {
	m, err := backup.Save(ctx, c.control.Bus, path, Version())
	return describeBackup(m), err
}

// Restore fills an empty store from a backup, and replays it, so that its open runs go on.
// Before it changes anything, it refuses a damaged file, a newer format
// ([example.com/baton/pkg/events.ErrNewerFormat]), and a store that has runs or tasks ([ErrRefused]).
func (c *Client) Restore(ctx context.Context, path string) (Backup, Replayed, error) {
	m, err := backup.Restore(ctx, c.control.Bus, path)
	if errors.Is(err, backup.ErrNotEmpty) {
		err = fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if err != nil {
		return Backup{}, Replayed{}, err
	}
	replayed, err := c.Replay(ctx, Replay{})
	return describeBackup(m), replayed, err
}
