package agent

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/kvstate"
)

// compareEvery is how often a worker looks whether others have another version of its team.
const compareEvery = 10 * time.Second

// presence is what a worker has last said of itself, and of the others.
type presence struct {
	mu        sync.Mutex
	announced map[string]kvstate.Presence // by agent
	versions  []string
}

// presences has the agents that the worker serves, and those that its team has lost while they are at work.
func (w *worker) presences() map[string]kvstate.Presence {
	s, busy := w.shift.Load(), map[string]int{}
	for name := range s.members {
		busy[name] = 0
	}
	for key := range w.inFlight.Range {
		if d := key.(*delivery); !d.inLine.Load() {
			busy[d.ticket.To]++
		}
	}
	host, _ := os.Hostname()
	all := map[string]kvstate.Presence{}
	for name, turns := range busy {
		all[name] = kvstate.Presence{Worker: w.life.id, Team: s.Team.Name, Agent: name, Host: host, PID: os.Getpid(),
			Busy: turns, Slots: w.config.Concurrency, Version: w.config.Version, Started: w.started, ReadsPacks: true,
			TeamVersion: s.Team.Version, MaxCostPerDay: max(0, s.Team.Limits.MaxCostPerDay)}
	}
	return all
}

func (w *worker) announce(ctx context.Context) {
	w.presence.mu.Lock()
	defer w.presence.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, bus.RequestTimeout)
	defer cancel()
	before, now := w.presence.announced, w.presences()
	w.presence.announced = now
	for _, p := range now {
		if w.bus.KV.Announce(ctx, p, w.config.Lease) != nil {
			_ = w.bus.CreateMissing(ctx) // the next round tries again
			return
		}
	}
	for name, p := range before {
		if _, stays := now[name]; !stays {
			_ = w.bus.KV.Withdraw(ctx, p) // it expires anyway
		}
	}
}

// compareVersions warns, once for each disagreement, if the team's workers have different versions of it.
func (w *worker) compareVersions(ctx context.Context) {
	w.presence.mu.Lock()
	defer w.presence.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, bus.RequestTimeout)
	defer cancel()
	team := w.shift.Load().Team
	workers, err := w.control.Workers(ctx, team.Name)
	if err != nil {
		return // the next round tries again
	}
	versions := control.TeamVersions(workers)[team.Name]
	slices.Sort(versions)
	if len(versions) > 1 && !slices.Equal(versions, w.presence.versions) {
		w.config.Log.Warn().Str("team", team.Name).Str("team_version", team.Version).Strs("versions", versions).
			Msg("the team's workers disagree on its version: give them the same file, and send each SIGHUP")
	}
	w.presence.versions = versions
}

// keepPresence keeps the worker listed and its team known, also if their buckets are made again.
func (w *worker) keepPresence() {
	for compared := time.Now(); bus.Sleep(w.stop.steps, min(w.config.Lease/3, 2*time.Second)); {
		w.announce(w.stop.steps)
		_ = w.control.Register(w.stop.steps, run.RosterOf(w.shift.Load().Team), false) // fails only when the worker stops
		if time.Since(compared) > compareEvery {
			w.compareVersions(w.stop.steps)
			compared = time.Now()
		}
	}
	w.presence.mu.Lock()
	defer w.presence.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.stop.bus), time.Second)
	defer cancel()
	for _, p := range w.presence.announced {
		_ = w.bus.KV.Withdraw(ctx, p) // it expires anyway
	}
}
