package systems

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"example.com/baton/bench/internal/cache"
	"example.com/baton/bench/internal/proc"
	"example.com/baton/bench/internal/workload"
)

// A turn is three replies that each read another file, and a fourth that ends it.
const (
	toolCalls      = 3
	repliesPerTurn = toolCalls + 1
	fileText       = "The text that each call must bring back."
	finalReply     = "Read all three."
)

const chatPath = "/v1/chat/completions"

func fileName(call int) string { return fmt.Sprintf("input%d.txt", call) }

// onMockModel has a system do so many turns at once. Its first turn, with no delay, shows that all is up, and then it calls begin.
func onMockModel(atOnce int, needs []cache.Part, do func(t *trial, modelURL, workspace string, begin func()) (workload.Figures, error)) setup {
	return setup{Needs: needs, measure: func(t *trial) (workload.Figures, error) {
		var model mockModel
		server := httptest.NewServer(&model)
		defer server.Close()
		workspace, err := t.workspace()
		if err != nil {
			return nil, err
		}
		for call := range toolCalls {
			if err := os.WriteFile(filepath.Join(workspace, fileName(call)), []byte(fileText), 0o644); err != nil {
				return nil, err
			}
		}
		figures, err := do(t, server.URL, workspace, func() { model.delay.Store(int64(t.Reply)) })
		if err != nil {
			return nil, err
		}
		if got, want := int(model.replies.Load()), (atOnce*t.Waves+1)*repliesPerTurn; got != want {
			return nil, fmt.Errorf("the model was asked %d times, not %d", got, want)
		}
		figures[workload.ModelAllows] = float64(atOnce) / (repliesPerTurn * t.Reply).Seconds()
		return figures, nil
	}}
}

// turns keeps so many runs of a one-agent team in flight on agentd, with fsync on.
func turns(atOnce int) setup {
	return onMockModel(atOnce, []cache.Part{coordinatord, agentd}, func(t *trial, modelURL, workspace string, begin func()) (workload.Figures, error) {
		worker, url, err := t.serveReader(modelURL, workspace, atOnce)
		if err != nil {
			return nil, err
		}
		client, err := t.connect(url)
		if err != nil {
			return nil, err
		}
		defer client.close()
		load := workload.Load{InFlight: atOnce, Jobs: atOnce * t.Waves}
		if err := client.turn(t.ctx, load.Jobs); err != nil {
			return nil, err
		}
		begin()
		rate, err := load.Rate(t.ctx, client.turn)
		return workload.Figures{workload.TurnsPerSecond: rate, workload.PeakMemory: worker.PeakMemory()}, err
	})
}

// serveReader starts the daemons of a team whose one agent reads files, and returns agentd and the URL of the bus.
func (t *trial) serveReader(modelURL, workspace string, atOnce int) (worker *proc.Process, url string, err error) {
	team, err := t.writeTeam(object{"type": "openai", "base_url": modelURL + "/v1", "model": "mock", "context_window": 128000},
		object{"name": "reader", "role": "Read the input.", "tools": []string{"read_file"}})
	if err != nil {
		return nil, "", err
	}
	if _, url, err = t.startCoordinator(t.data(), "--config", team); err != nil {
		return nil, "", err
	}
	worker, err = t.Start(onBus(url, t.Command(agentd.In(t.Cache), "--config", team, "--workspace", workspace, fmt.Sprint("--concurrency=", atOnce))))
	return worker, url, err
}

// peerTurns has a peer's driver do the same turns.
func peerTurns(atOnce int, part cache.Part, command func(cache.Cache) (program, script string)) setup {
	return onMockModel(atOnce, []cache.Part{part}, func(t *trial, modelURL, workspace string, begin func()) (workload.Figures, error) {
		program, script := command(t.Cache)
		d, _, err := t.startDriver(t.Command(program, script, "--url", modelURL+"/v1", "--workspace", workspace,
			"--expected", finalReply, fmt.Sprint("--at-once=", atOnce), fmt.Sprint("--waves=", t.Waves)))
		if err != nil {
			return nil, err
		}
		begin()
		figures, err := d.next()
		if err != nil {
			return nil, err
		}
		figures[workload.PeakMemory] = d.process.PeakMemory()
		return figures, d.finish()
	})
}

func (c *taskClient) turn(ctx context.Context, n int) error {
	s, err := c.submit(ctx, workload.NewState(n))
	if err == nil {
		err = s.completed()
	}
	if err == nil && s.Output != finalReply {
		err = fmt.Errorf("run %s ended with %q", s.ID, s.Output)
	}
	return err
}

// mockModel answers OpenAI's chat requests after a delay, however many come at once.
type mockModel struct{ delay, replies atomic.Int64 }

func (m *mockModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	due := time.After(time.Duration(m.delay.Load()))
	var request struct {
		Messages []struct{ Role, Content string }
	}
	if r.URL.Path != chatPath || json.NewDecoder(r.Body).Decode(&request) != nil {
		http.NotFound(w, r)
		return
	}
	results := 0
	for _, message := range request.Messages {
		if message.Role != "tool" {
			continue
		}
		results++
		if !strings.Contains(message.Content, fileText) {
			http.Error(w, "read_file gave: "+message.Content, http.StatusBadRequest)
			return
		}
	}
	id := m.replies.Add(1)
	choice := object{"finish_reason": "stop", "message": object{"role": "assistant", "content": finalReply}}
	if results < toolCalls {
		call := object{"id": fmt.Sprint("call_", id), "type": "function", "function": object{"name": "read_file", "arguments": `{"path": "` + fileName(results) + `"}`}}
		choice = object{"finish_reason": "tool_calls", "message": object{"role": "assistant", "tool_calls": []object{call}}}
	}
	<-due
	w.Header().Set("Content-Type", "application/json")
	usage := object{"prompt_tokens": r.ContentLength / 4, "completion_tokens": 20, "total_tokens": r.ContentLength/4 + 20}
	_ = json.NewEncoder(w).Encode(object{"id": fmt.Sprint("reply_", id), "choices": []object{choice}, "usage": usage})
}
