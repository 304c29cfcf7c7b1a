package systems

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"example.com/baton"
	"example.com/baton/bench/internal/cache"
	"example.com/baton/bench/internal/stats"
	"example.com/baton/bench/internal/workload"
)

const (
	token = "word "
	// tokenGap is about a hosted model's, and keeps no step with any round period.
	tokenGap = 17 * time.Millisecond
)

// tokens times each token of a reply, from the model's socket through agentd and the bus to Client.FollowLive.
func tokens() setup {
	return setup{Needs: []cache.Part{coordinatord, agentd}, measure: func(t *trial) (workload.Figures, error) {
		model := slowWriter{following: make(chan struct{}), written: make(chan time.Time, t.Calls)}
		server := httptest.NewServer(model)
		defer server.Close()
		defer server.CloseClientConnections()
		_, url, err := t.serveReader(server.URL, t.dir, 1)
		if err != nil {
			return nil, err
		}
		client, err := baton.Connect(t.ctx, baton.Options{URL: url})
		if err != nil {
			return nil, err
		}
		defer client.Close()
		id, err := client.Submit(t.ctx, baton.Task{Team: workload.Team, Text: "Write"})
		if err != nil {
			return nil, err
		}
		delays, err := model.follow(t.ctx, client, id)
		if err == nil && len(delays) != t.Calls {
			err = fmt.Errorf("%d of %d tokens were shown", len(delays), t.Calls)
		}
		if err != nil {
			return nil, err
		}
		return workload.Figures{workload.MedianToken: stats.Median(delays), workload.SlowToken: stats.Percentile(delays, 99)}, nil
	}}
}

// slowWriter is a model that streams as many tokens as written holds, once somebody follows the run.
type slowWriter struct {
	following chan struct{}
	written   chan time.Time
}

func (m slowWriter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != chatPath {
		http.NotFound(w, r)
		return
	}
	select {
	case <-m.following:
	case <-r.Context().Done():
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for range cap(m.written) {
		time.Sleep(tokenGap)
		m.written <- time.Now()
		fmt.Fprintf(w, "data: {\"choices\": [{\"delta\": {\"content\": %q}}]}\n\n", token)
		_ = http.NewResponseController(w).Flush() // a token that is lost is missed by the count
	}
	fmt.Fprint(w, "data: {\"choices\": [{\"delta\": {}, \"finish_reason\": \"stop\"}]}\n\ndata: [DONE]\n\n")
}

// follow returns how long after it was written each token was heard.
func (m slowWriter) follow(ctx context.Context, client *baton.Client, id string) (delays []float64, err error) {
	seen := false
	err = client.FollowLive(ctx, id, func(baton.Event) bool {
		if !seen {
			close(m.following)
		}
		seen = true
		return true
	}, func(p baton.Piece) {
		for len(delays) < (p.Offset+len(p.Text))/len(token) {
			delays = append(delays, workload.Since(<-m.written))
		}
	})
	return delays, err
}
