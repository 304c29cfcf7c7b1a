package batontest

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"example.com/baton/pkg/provider"
)

// Model is a provider that keeps its requests.
type Model struct {
	Reply func(context.Context, provider.Request) (provider.Reply, error)

	mu       sync.Mutex
	requests []provider.Request
}

func (m *Model) Complete(ctx context.Context, r provider.Request) (provider.Reply, error) {
	m.mu.Lock()
	m.requests = append(m.requests, r)
	m.mu.Unlock()
	return m.Reply(ctx, r)
}

func (m *Model) Asked() []provider.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return append([]provider.Request{}, m.requests...)
}

// LastText returns all that the latest request holds.
func (m *Model) LastText() string {
	asked := m.Asked()
	return TextOf(asked[len(asked)-1])
}

func Replying(f func(provider.Request) provider.Reply) *Model {
	return &Model{Reply: func(_ context.Context, r provider.Request) (provider.Reply, error) { return f(r), nil }}
}

// Scripted gives each agent its replies in order, and then repeats the last.
func Scripted(replies map[string][]provider.Reply) *Model {
	return Replying(func(r provider.Request) provider.Reply {
		mine := replies[r.Origin.Agent]
		return mine[min(r.Origin.Replies, len(mine)-1)]
	})
}

// ByTask gives the replies listed for each task in order, counted within a turn, and then "done".
// The lead's second turn is listed under "joined".
func ByTask(replies map[string][]provider.Reply) *Model {
	return Replying(func(q provider.Request) provider.Reply {
		mine, step := replies[q.Origin.Task], 0
		if strings.Contains(q.Origin.Summary, "branches have ended") {
			mine = replies["joined"]
		}
		for _, m := range q.Messages {
			if m.Role == provider.Assistant {
				step++
			}
		}
		if step < len(mine) {
			return mine[step]
		}
		return Say("done with " + q.Origin.Task)
	})
}

func Say(text string) provider.Reply { return provider.Reply{Content: text} }

// Call is a reply with calls, given as name and arguments in turn.
func Call(pairs ...string) (r provider.Reply) {
	for i := 0; i < len(pairs); i += 2 {
		r.Calls = append(r.Calls, provider.Call{ID: fmt.Sprint("id", i), Name: pairs[i], Arguments: pairs[i+1]})
	}
	return r
}

func CallWrite(path, content string) provider.Reply {
	return Call("write_file", fmt.Sprintf(`{"path":%q,"content":%q}`, path, content))
}

// FanOut starts a branch of hand for each "task" or "task=pattern".
func FanOut(tasks ...string) provider.Reply {
	var branches []string
	for _, given := range tasks {
		task, pattern, _ := strings.Cut(given, "=")
		branches = append(branches, strings.Replace(fmt.Sprintf(`{"agent":"hand","task":%q,"owns":[%q]}`, task, pattern), `[""]`, `[]`, 1))
	}
	return Call("fan_out", `{"branches":[`+strings.Join(branches, ",")+`]}`)
}

func TextOf(r provider.Request) string {
	var s strings.Builder
	for _, m := range r.Messages {
		s.WriteString(m.Content + "\n")
	}
	return s.String()
}
