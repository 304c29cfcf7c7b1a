package control_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

func TestARunTooLargeToStoreAgainCanBeCancelled(t *testing.T) {
	r, config := NewBareRig(t), filepath.Join(t.TempDir(), "nats.conf")
	NoError(t, os.WriteFile(config, []byte("jetstream { max_file_store: 12MB }"), 0o600))
	c := Must(baton.Connect(r.Ctx, baton.Options{DataDir: t.TempDir(), ServerConfig: config, SyncInterval: true}))(t)
	t.Cleanup(c.Close)
	r.Daemon(func(ctx context.Context, ready func()) error {
		return c.Coordinate(ctx, baton.Coordinator{Teams: []baton.Team{Must(team.Parse([]byte("{team: t, agents: [{name: a, role: A.}]}")))(t)}, Ready: ready})
	})
	task := strings.Repeat("x", 7<<20)
	id := Must(c.Submit(r.Ctx, baton.Task{Team: "t", Text: task}))(t)
	Equal(t, "status", Must(c.Cancel(r.Ctx, id))(t).Status, events.Cancelled)
	s := Must(c.Status(r.Ctx, id))(t)
	Equal(t, "status when read again", s.Status, events.Cancelled)
	Equal(t, "the task's size", len(s.State.Task), len(task))
}
