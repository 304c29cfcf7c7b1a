package batontest

import (
	"context"
	"sync/atomic"
	"testing"

	"example.com/baton"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

// Gate is a tool that blocks until it is opened or cut off.
type Gate struct {
	*tools.Tool
	Entered, Open, Left chan struct{}
	Runs                atomic.Int32
}

func NewGate() *Gate {
	g := &Gate{Entered: make(chan struct{}, 64), Open: make(chan struct{}), Left: make(chan struct{}, 64)}
	g.Tool = tools.New("gate", "Wait.", func(ctx context.Context, _ struct{}) (string, error) {
		g.Runs.Add(1)
		g.Entered <- struct{}{}
		defer func() { g.Left <- struct{}{} }()
		select {
		case <-g.Open:
			return "through", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	})
	return g
}

func (g *Gate) Worker(t *testing.T, yaml string, m *Model) baton.Worker {
	w := NewWorker(t, yaml, m)
	w.Tools = []*tools.Tool{g.Tool}
	return w
}

// Gated is one agent whose only tool is the gate.
const Gated = "agents: [{name: a, role: A., tools: [gate]}]"

// ThroughTheGate calls the gate once, and finishes.
func ThroughTheGate() *Model {
	return Scripted(map[string][]provider.Reply{"a": {Call("gate", `{}`), Say("done")}})
}
