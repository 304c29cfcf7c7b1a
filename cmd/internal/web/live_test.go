package web

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/provider"
)

func TestPiecesGoOnlyToThoseWhoAsk(t *testing.T) {
	r := newRig(t, Options{})
	step := make(chan struct{})
	model := provider.Func(func(_ context.Context, in provider.Request) (provider.Reply, error) {
		<-step
		in.Stream(provider.Delta{Kind: provider.TextDelta, Text: "one\n\ndata: \u009b."})
		<-step
		return provider.Reply{Content: "done"}, nil
	})
	r.serve(baton.Worker{Team: baton.Team{Name: "t", Agents: []baton.Agent{{Name: "a", Role: "Work."}}}, Providers: map[string]provider.Provider{"default": model}})
	Must(r.bus.Submit(r.ctx, baton.Task{Team: "t", ID: "r1", Text: "work"}))(t)
	readTo := func(in *bufio.Reader, prefix string) (line string) {
		for !strings.HasPrefix(line, prefix) {
			line = Must(in.ReadString('\n'))(t)
		}
		return line
	}
	var streams []*bufio.Reader
	for _, query := range []string{"", "?live=true"} {
		response := r.open("GET /api/runs/r1/events"+query, "", r.signed()...)
		defer response.Body.Close()
		streams = append(streams, bufio.NewReader(response.Body))
		readTo(streams[len(streams)-1], "data: ")
	}
	step <- struct{}{}
	readTo(streams[1], "event: piece")
	if piece := readTo(streams[1], "data: "); !strings.Contains(piece, `"kind":"text","call":0,"text":"one\n\ndata: \u009b."`) {
		t.Errorf("the piece is %s", piece)
	}
	step <- struct{}{}
	for _, stream := range streams {
		rest := string(Must(io.ReadAll(stream))(t))
		Equal(t, "it has the reply, and no more pieces", strings.Contains(rest, "baton.model.replied") && !strings.Contains(rest, "piece"), true)
	}
	Equal(t, "a bad flag", r.send("GET /api/runs/r1/events?live=maybe", "", r.signed()...).status, 400)
}
