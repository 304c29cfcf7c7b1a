package natstest

import (
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Proxy is a TCP link on loopback that a test can cut.
type Proxy struct {
	t        testing.TB
	listener net.Listener

	mu                sync.Mutex
	changed           sync.Cond
	target            string
	requests, replies bool // whether each direction is held up
	conns             map[net.Conn]bool
	misreads          []misread
}

// NewProxy returns a link to a server's URL or HOST:PORT. With no target it hangs up on every caller.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	p := &Proxy{t: t, conns: map[net.Conn]bool{}}
	p.changed.L = &p.mu
	p.Retarget(target)
	p.listen(Reserve(t))
	t.Cleanup(func() {
		_ = p.listener.Close()
		p.Retarget("")
		p.Reset()
	})
	return p
}

func (p *Proxy) listen(address string) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		p.t.Fatalf("natstest: %v", err)
	}
	p.listener = listener
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go p.connect(caller)
		}
	}()
}

// Addr returns the HOST:PORT to call.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// URL returns Addr as a NATS URL.
func (p *Proxy) URL() string { return "nats://" + p.Addr() }

// Retarget sends new connections elsewhere.
func (p *Proxy) Retarget(target string) {
	p.set(func() { p.target = strings.TrimPrefix(target, "nats://") })
}

// Hold stops all traffic without a sign to either end, as a pulled cable does.
func (p *Proxy) Hold() { p.set(func() { p.requests, p.replies = true, true }) }

// HoldReplies stops only what the target sends.
func (p *Proxy) HoldReplies() { p.set(func() { p.replies = true }) }

// Release delivers what was held, however late, and lets traffic flow again.
func (p *Proxy) Release() { p.set(func() { p.requests, p.replies = false, false }) }

// Reset closes every connection, which loses what was held, and lets new ones through.
func (p *Proxy) Reset() {
	p.set(func() {
		for c := range p.conns {
			_ = c.Close()
		}
		p.requests, p.replies = false, false
	})
}

// Refuse closes every connection and the port, as a proxy that is stopped does.
func (p *Proxy) Refuse() (reopen func()) {
	_ = p.listener.Close()
	p.Reset()
	return func() { p.listen(p.Addr()) }
}

func (p *Proxy) set(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Broadcast()
}

func (p *Proxy) connect(caller net.Conn) {
	var target string
	p.set(func() { target = p.target })
	if target != "" {
		if server, err := net.Dial("tcp", target); err == nil {
			p.set(func() { p.conns[caller], p.conns[server] = true, true })
			go p.carry(caller, server, &p.requests)
			p.carry(server, caller, &p.replies)
			return
		}
	}
	_ = caller.Close()
}

func (p *Proxy) carry(from, to net.Conn, held *bool) {
	defer p.set(func() {
		_ = to.Close()
		delete(p.conns, to)
	})
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		p.mu.Lock()
		for *held {
			p.changed.Wait()
		}
		p.misreads = slices.DeleteFunc(p.misreads, func(m misread) bool { return m.rewrite(buffer[:n]) })
		p.mu.Unlock()
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}
