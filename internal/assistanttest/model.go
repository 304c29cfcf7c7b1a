package assistanttest

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Model is one scripted model behind the APIs of all four assistants.
//
// Assistants also ask for titles and summaries. Those requests offer no tools: they take no step, and are not kept.
type Model struct {
	URL string

	mu       sync.Mutex
	scripts  []*script
	requests []string
	answers  int
}

// script is the steps that are left for the requests that hold a text.
type script struct {
	marker   string
	steps    []Step
	limited  string // the API that met the limit at the head of steps
	searched bool   // for the tool at the head of steps
}

func startModel(t *testing.T) *Model {
	m := &Model{}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.URL = server.URL
	return m
}

// Script replaces all that the model was going to do. After the last step it says "Done."
func (m *Model) Script(steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts = []*script{{steps: steps}}
}

// ScriptFor adds steps for the requests that hold a text, so that assistants can work at the same time.
// The latest script that fits a request answers it.
func (m *Model) ScriptFor(marker string, steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts = slices.Insert(m.scripts, 0, &script{marker: marker, steps: steps})
}

// Requests returns the bodies of the requests so far, as the JSON that was sent.
func (m *Model) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Last returns the latest request, or "".
func (m *Model) Last() string {
	if all := m.Requests(); len(all) > 0 {
		return all[len(all)-1]
	}
	return ""
}

// request is what the four APIs' requests have that the model needs.
type request struct {
	Model  string
	Stream bool
	Tools  []declaration
	Input  []struct{ Tools []declaration }
	Text   struct{ Format any } // set when Codex wants a title
}

type declaration struct {
	Name                 string
	Function             struct{ Name string }
	Tools                []declaration // of a namespace
	FunctionDeclarations []declaration
}

func (offered tools) add(namespace string, declared []declaration) {
	for _, d := range declared {
		offered.add(d.Name, d.Tools)
		offered.add("", d.FunctionDeclarations)
		offered[cmp.Or(d.Name, d.Function.Name)] = namespace
	}
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a broken body is refused below
	api := r.URL.Path[strings.LastIndexAny(r.URL.Path, "/:")+1:]
	if api == "count_tokens" || api == "countTokens" {
		send(w, http.StatusOK, object{"input_tokens": 1000, "totalTokens": 1000})
		return
	}
	var asked request
	if err := json.Unmarshal(body, &asked); err != nil || wires[api] == nil {
		http.NotFound(w, r)
		return
	}
	offered := tools{}
	offered.add("", asked.Tools)
	for _, item := range asked.Input {
		offered.add("", item.Tools)
	}

	step := Say("<summary>A summary.</summary>")
	if len(offered) > 0 && asked.Text.Format == nil {
		step = m.next(api, string(body), offered)
	}
	if step.Before != nil {
		step.Before()
	}
	switch {
	case step.hang:
		<-r.Context().Done()
	case step.limit:
		kind := map[string]string{"messages": "rate_limit_error", "responses": "usage_limit_reached"}[api]
		send(w, http.StatusTooManyRequests, object{"type": "error", "error": object{
			"type": cmp.Or(kind, "insufficient_quota"), "message": "The usage limit is reached.", "resets_at": time.Now().Add(time.Hour).Unix()}})
	default:
		a := answer{request: asked, number: m.count(), text: step.text, tokens: cmp.Or(step.Tokens, 12000)}
		if step.call != nil {
			a.call = step.call(offered)
			a.namespace = offered[a.call.name]
		}
		wires[api](w, a)
	}
}

func (m *Model) count() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answers++
	return m.answers
}

func (m *Model) next(api, body string, offered tools) Step {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, body)
	for _, s := range m.scripts {
		if strings.Contains(body, s.marker) {
			return s.next(api, offered)
		}
	}
	return Say("Done.")
}

func (s *script) next(api string, offered tools) Step {
	if s.limited != "" && s.limited != api {
		s.steps, s.limited = s.steps[1:], ""
	}
	if len(s.steps) == 0 {
		return Say("Done.")
	}
	step := s.steps[0]
	switch {
	case step.limit:
		s.limited = api
	case step.call != nil && step.call(offered).name == toolSearch && !s.searched:
		s.searched, step.Before = true, nil
	default:
		s.steps, s.searched = s.steps[1:], false
	}
	return step
}
