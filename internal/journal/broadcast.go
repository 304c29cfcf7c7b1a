package journal

import (
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"

	"example.com/baton/internal/run"
	"example.com/baton/internal/secret"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

const (
	// A process sends up to eagerPieces a second as they come. Any more text waits for the beat, which
	// all replies keep, so that they share writes to the bus.
	eagerPieces = 1000
	beat        = 100 * time.Millisecond
	// longestPiece is in bytes, and far below what a server takes in one message.
	longestPiece = 16 << 10
)

// Broadcast shows one reply to followers while it is written.
type Broadcast struct {
	journal *Journal

	mu     sync.Mutex
	news   []delta // not sent yet
	timer  *time.Timer
	closed bool

	// sending guards the rest. It is apart from mu, so that the model never waits for the bus.
	sending sync.Mutex
	reply   events.Piece // what all pieces have in common
	parts   []*part
}

// partKey names a reply's text, its reasoning, or one of its calls.
type partKey struct {
	kind events.PieceKind
	call int
}

// delta is what the model has added to one part, without a break.
type delta struct {
	partKey
	name string
	text []byte
}

// part is how far a part has been sent.
type part struct {
	partKey
	name     string
	redactor *secret.Stream
	offset   int
}

// Broadcast returns the broadcast of the reply that follows the branch's last event.
func (j *Journal) Broadcast(b *run.Branch) *Broadcast {
	return &Broadcast{journal: j, reply: events.Piece{Team: b.Team, Run: b.Run, Branch: b.ID, Agent: b.Agent, After: b.Last}}
}

// Add takes a piece from the model. It does no I/O.
func (b *Broadcast) Add(d provider.Delta) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return
	}
	key := partKey{events.PieceKind(d.Kind), d.Call}
	if len(b.news) == 0 {
		b.timer = time.AfterFunc(pauseAt(time.Now(), b.journal.eager), func() { b.flush(false) })
	}
	if len(b.news) == 0 || b.news[len(b.news)-1].partKey != key {
		b.news = append(b.news, delta{partKey: key})
	}
	last := &b.news[len(b.news)-1]
	last.text = append(last.text, d.Text...)
	if d.Name != "" {
		last.name = d.Name
	}
}

func newEagerness() *rate.Limiter { return rate.NewLimiter(eagerPieces, eagerPieces/10) }

// pauseAt returns how long text that comes now waits before it is sent.
func pauseAt(now time.Time, eager *rate.Limiter) time.Duration {
	if eager.AllowN(now, 1) {
		return 0
	}
	return now.Truncate(beat).Add(beat).Sub(now)
}

// Close ends the broadcast. If the reply is whole it sends the rest, which must come before the reply's event.
func (b *Broadcast) Close(whole bool) {
	b.mu.Lock()
	b.closed = true
	if b.timer != nil {
		b.timer.Stop()
	}
	b.mu.Unlock()
	if whole {
		b.flush(true)
	}
}

func (b *Broadcast) flush(last bool) {
	b.sending.Lock()
	defer b.sending.Unlock()
	b.mu.Lock()
	news := b.news
	b.news = nil
	b.mu.Unlock()
	for _, d := range news {
		if d.kind == events.RestartPiece {
			b.reply.Attempt++
			b.parts = nil
			b.send(&part{partKey: d.partKey}, "")
			continue
		}
		p := b.part(d.partKey)
		name := b.journal.Redact(d.name)
		named := name != "" && name != p.name // worth showing before its arguments
		if named {
			p.name = name
		}
		if text := p.redactor.Next(string(d.text)); text != "" || named {
			b.send(p, text)
		}
	}
	if last {
		for _, p := range b.parts {
			if rest := p.redactor.End(); rest != "" {
				b.send(p, rest)
			}
		}
	}
}

func (b *Broadcast) part(key partKey) *part {
	if i := slices.IndexFunc(b.parts, func(p *part) bool { return p.partKey == key }); i >= 0 {
		return b.parts[i]
	}
	added := &part{partKey: key, redactor: b.journal.Secrets().Stream()}
	b.parts = append(b.parts, added)
	return added
}

// send publishes more text of a part, in as many pieces as it takes.
func (b *Broadcast) send(p *part, text string) {
	text = strings.ToValidUTF8(text, "\uFFFD")
	piece := b.reply
	piece.Kind, piece.Call, piece.Name = p.kind, p.call, events.Shorten(p.name, 200)
	for more := true; more; more = text != "" {
		n := min(len(text), longestPiece)
		for n < len(text) && !utf8.RuneStart(text[n]) {
			n--
		}
		piece.Text, piece.Offset = text[:n], p.offset
		if data, err := json.Marshal(piece); err == nil {
			b.journal.bus.PublishLive(events.LiveSubject(piece.Team, piece.Run, piece.Branch), data)
		}
		text, p.offset = text[n:], p.offset+n
	}
}
