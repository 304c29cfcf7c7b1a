package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

// ErrFull means that the store has no room for new work.
var ErrFull = errors.New("the store is full")

const (
	// NoLimit stands for more bytes than any disk has.
	NoLimit = 1 << 60
	// TidyEvery is how often an embedded server syncs, and compacts the blocks that a prune has thinned out.
	TidyEvery = time.Second
	// HostNamePrefix begins the name of a lone embedded server, which says how much room it has.
	HostNamePrefix = "baton-host-"
	// roomLife is how long an answer about room is relied on.
	roomLife = 250 * time.Millisecond
	// DrawReserve is the request that makes a host give up the room that it has kept.
	DrawReserve = "reserve"
)

// RoomSubject is where a host answers about room. It has the server's id, so that no other server of a network answers.
func RoomSubject(serverID string) string { return "baton.room." + serverID }

// Room is a host's answer: how many bytes new work may take, or why it may take none.
type Room struct {
	Bytes int64  `json:"bytes"`
	Lack  string `json:"lack,omitempty"`
}

// Full returns [ErrFull] with its cause, and advice.
func Full(lack string) error {
	return fmt.Errorf("%w: %s; free some room, or remove ended runs with baton prune", ErrFull, lack)
}

// whenFull is what a write does about a full store. Unless its context says otherwise, it waits.
type whenFull int

const (
	waitForRoom whenFull = iota
	refuse
	useReserve
)

type whenFullKey struct{}

// RefuseWhenFull returns a context whose writes give [ErrFull] and do not wait. It is for what a person asks for.
func RefuseWhenFull(ctx context.Context) context.Context {
	return context.WithValue(ctx, whenFullKey{}, refuse)
}

// UseReserve returns a context whose writes may take the room that a full store keeps.
// It is for the acts that free room: cancelling and pruning.
func UseReserve(ctx context.Context) context.Context {
	return context.WithValue(ctx, whenFullKey{}, useReserve)
}

func policyOf(ctx context.Context) whenFull {
	policy, _ := ctx.Value(whenFullKey{}).(whenFull)
	return policy
}

// allowance is the host's last answer, less what this process has written since.
type allowance struct {
	mu sync.Mutex
	Room
	asked   time.Time
	session context.Context // in which it was asked
	mayAsk  *bool           // whether this NATS user may, once that is known
}

// Room returns [ErrFull], with the cause, if the embedded server has no room for new work.
// Of any other server it knows nothing, and returns nil.
func (b *Bus) Room(ctx context.Context) error { return b.takeRoom(ctx, 0) }

// takeRoom is [Bus.Room] before a write. A server's own limit would hold back a cancel
// like any other append, so each writer holds itself back.
func (b *Bus) takeRoom(ctx context.Context, size int) error {
	a := &b.allowance
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.asked) > roomLife || a.session.Err() != nil || a.Lack == "" && a.Bytes < 0 {
		a.session = b.Session()
		a.Room = b.askHost("")
		a.asked = time.Now()
	}
	a.Bytes -= int64(size)
	switch {
	case a.Lack == "":
		return nil
	case policyOf(ctx) == useReserve:
		b.askHost(DrawReserve)
		return nil
	}
	return Full(a.Lack)
}

// askHost counts silence as room: the write itself then shows what is wrong.
func (b *Bus) askHost(request string) Room {
	ctx, cancel := context.WithTimeout(b.Session(), time.Second)
	defer cancel()
	answer := Room{Bytes: NoLimit}
	if !b.mayAskHost(ctx) {
		return answer
	}
	if reply, err := b.Conn.RequestWithContext(ctx, RoomSubject(b.Conn.ConnectedServerId()), []byte(request)); err == nil {
		_ = json.Unmarshal(reply.Data, &answer)
	}
	return answer
}

func (b *Bus) mayAskHost(ctx context.Context) bool {
	if b.dir != nil {
		return b.Conn.ConnectedClusterName() == ""
	}
	if !strings.HasPrefix(b.Conn.ConnectedServerName(), HostNamePrefix) {
		return false
	}
	if b.allowance.mayAsk == nil {
		may, err := b.MayPublish(ctx, RoomSubject("probe"))
		if err != nil {
			return false
		}
		b.allowance.mayAsk = &may
	}
	return *b.allowance.mayAsk
}

// AwaitCompaction gives a full store the time to hand removed messages' room back to the disk.
// A server that this process runs might otherwise stop before it has.
func (b *Bus) AwaitCompaction(ctx context.Context) {
	ctx, cancel := context.WithTimeout(RefuseWhenFull(ctx), 3*TidyEvery)
	defer cancel()
	for b.Room(ctx) != nil && Sleep(ctx, roomLife) {
	}
}
