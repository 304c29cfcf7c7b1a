package agent

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// waiters has the deliveries that were put back to wait for paths, and brings them forward when some are freed.
type waiters struct {
	bus  *bus.Bus
	stop *shutdown

	mu         sync.Mutex
	workspaces map[string]*waitingRoom
	watchers   sync.WaitGroup
	going      sync.Map // paths that a turn is about to lease -> a channel that is closed once it has tried
}

type waitingRoom struct {
	freed   int               // counts the signals so far
	replies map[string]string // holder -> the reply subject of its delivery
}

// blockage is what a turn needs to know to wait.
type blockage struct {
	lease kvstate.Lease
	freed int // the room's count from before the paths were found taken
}

func (ws *waiters) wait() { ws.watchers.Wait() }

// roomLife bounds how long a workspace is watched without a need.
const roomLife = time.Minute

// enter makes sure that a workspace is watched, and returns its count of signals.
func (ws *waiters) enter(workspace string) (int, error) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if room := ws.workspaces[workspace]; room != nil {
		return room.freed, nil
	}
	ctx, cancel := context.WithTimeout(ws.stop.bus, roomLife)
	freed, err := ws.bus.KV.Freed(ctx, workspace)
	if err != nil {
		cancel()
		return 0, err
	}
	room := &waitingRoom{replies: map[string]string{}}
	if ws.workspaces == nil {
		ws.workspaces = map[string]*waitingRoom{}
	}
	ws.workspaces[workspace] = room
	ws.watchers.Go(func() {
		defer cancel()
		for open := true; open; {
			_, open = <-freed
			ws.mu.Lock()
			for _, reply := range room.replies {
				ws.wake(reply)
			}
			clear(room.replies)
			if room.freed++; !open {
				delete(ws.workspaces, workspace)
			}
			ws.mu.Unlock()
		}
	})
	return 0, nil
}

// wake naks a delivery again, without a delay this time.
func (ws *waiters) wake(reply string) { _ = ws.bus.Conn.Publish(reply, []byte("-NAK")) }

// goForPaths is checkPaths that lets one of this worker's turns at a time go on to the same free
// paths, until it calls done. The others would each claim their turn, only to find the paths taken.
func (t *turn) goForPaths(l kvstate.Lease) (done func(), err error) {
	if len(l.Patterns) == 0 {
		return func() {}, nil
	}
	key, tried := fmt.Sprintf("%q %q", l.Workspace, l.Patterns), make(chan struct{})
	for {
		if err := t.checkPaths(l); err != nil {
			return nil, err
		}
		ahead, taken := t.waiters.going.LoadOrStore(key, tried)
		if !taken {
			return func() { t.waiters.going.Delete(key); close(tried) }, nil
		}
		<-ahead.(chan struct{})
	}
}

// checkPaths returns errBlocked if somebody holds paths that the turn needs.
func (t *turn) checkPaths(l kvstate.Lease) error {
	conflict, err := t.bus.KV.Wait(t.stop.bus, l)
	if err != nil || conflict == nil {
		return err
	}
	return t.block(l, conflict)
}

// block records what the turn waits for, unless the log says so already.
func (t *turn) block(l kvstate.Lease, conflict *kvstate.ConflictError) error {
	freed, err := t.waiters.enter(l.Workspace)
	if err != nil {
		return err
	}
	// The paths may have been freed before the watch began.
	if still, err := t.bus.KV.Wait(t.stop.bus, l); err != nil || still == nil {
		freed = -1
	}
	t.blocked = &blockage{l, freed}
	reason := fmt.Sprintf("%s, held by %s of run %s", conflict.Pattern, conflict.With.Agent, conflict.With.Holder)
	if t.branch.Turn.Wait.Detail != reason {
		if err := t.record(events.TurnBlocked{Reason: reason}); err != nil {
			return err
		}
	}
	return errBlocked
}

// putBack returns a blocked delivery to its queue. It comes again when paths are freed, or soon anyway.
func (ws *waiters) putBack(m jetstream.Msg, blocked *blockage) {
	l := blocked.lease
	ws.mu.Lock()
	defer ws.mu.Unlock()
	room := ws.workspaces[l.Workspace]
	if room == nil || room.freed != blocked.freed {
		_ = m.Nak()
		return
	}
	_ = m.NakWithDelay(min(l.TTL/3, time.Second))
	room.replies[l.Holder] = m.Reply()
}

// stopWaiting takes a branch off the list of waiters, if this worker put it there.
func (t *turn) stopWaiting() {
	holder := t.branch.Run + "/" + t.branch.ID
	var workspaces []string
	t.waiters.mu.Lock()
	for workspace, room := range t.waiters.workspaces {
		if _, ok := room.replies[holder]; ok {
			delete(room.replies, holder)
			workspaces = append(workspaces, workspace)
		}
	}
	t.waiters.mu.Unlock()
	for _, workspace := range workspaces {
		_ = t.bus.KV.Release(t.stop.bus, kvstate.Lease{Workspace: workspace, Holder: holder, Token: t.hold.Ticket, TTL: t.life.lease}) // it lapses anyway
	}
}
