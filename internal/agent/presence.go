package agent

import (
	"context"
	"os"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/kvstate"
)

func (w *worker) presences() []kvstate.Presence {
	host, _ := os.Hostname()
	var list []kvstate.Presence
	for name := range w.config.Agents.members {
		list = append(list, kvstate.Presence{Worker: w.life.id, Team: w.config.Agents.Team.Name, Agent: name, Host: host, PID: os.Getpid(),
			Busy: int(w.busy.Load()), Slots: w.config.Concurrency, Version: w.config.Version, Started: w.started, ReadsPacks: true})
	}
	return list
}

func (w *worker) announce(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, bus.RequestTimeout)
	defer cancel()
	for _, p := range w.presences() {
		if w.bus.KV.Announce(ctx, p, w.config.Lease) != nil {
			_ = w.bus.CreateMissing(ctx) // the next round tries again
			return
		}
	}
}

// keepPresence keeps the worker listed and its team known, also if their buckets are made again.
func (w *worker) keepPresence() {
	for bus.Sleep(w.stop.steps, min(w.config.Lease/3, 2*time.Second)) {
		w.announce(w.stop.steps)
		_ = w.control.Register(w.stop.steps, run.RosterOf(w.config.Agents.Team), false) // fails only when the worker stops
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.stop.bus), time.Second)
	defer cancel()
	for _, p := range w.presences() {
		_ = w.bus.KV.Withdraw(ctx, p) // it expires anyway
	}
}
