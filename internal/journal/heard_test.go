package journal

import (
	"reflect"
	"testing"

	"example.com/baton/internal/jsapi"
	"example.com/baton/internal/natstest"
	"example.com/baton/internal/run"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func TestOnlyWhatWasNotHeardIsRead(t *testing.T) {
	t.Parallel()
	ctx, j := Patient(t), open(t, natstest.Server(t))
	notices := Must(j.Listen(events.Address{Team: "*", To: "*", Run: "r", Branch: "*"}, 8))(t)
	defer notices.Close()
	var stored []*Message
	var last uint64
	for _, content := range []string{"one", "two", "three", "four"} {
		last = Must(j.Append(ctx, reply(events.Nobody, content), last))(t).Seq
		stored = append(stored, noticed(<-notices.C))
	}
	want := run.NewBranch("r", events.MainBranch)
	NoError(t, j.Sync(ctx, want))
	otherRun := reply(events.Nobody, "other")
	otherRun.Run = "other"
	foreign := Must(j.get(ctx, jsapi.Query{Seq: Must(j.Append(ctx, otherRun, 0))(t).Seq}))(t)
	foreign.Seq = stored[1].Seq

	for name, c := range map[string]struct {
		heard []*Message
		reads uint64
	}{
		"all":           {stored, 0},
		"none":          {nil, 4},
		"a gap":         {[]*Message{stored[0], stored[2], stored[3]}, 1},
		"not the head":  {stored[:3], 1},
		"another run's": {[]*Message{stored[0], foreign, stored[2], stored[3]}, 1},
	} {
		var heard Heard
		for _, m := range c.heard {
			heard.Add(reply(events.Nobody, "").Address, m)
		}
		got, sent := run.NewBranch("r", events.MainBranch), j.bus.Conn.Stats().OutMsgs
		NoError(t, j.Knowing(heard, map[string]uint64{events.MainBranch: last}).Sync(ctx, got))
		Equal(t, "the reads, having heard "+name, j.bus.Conn.Stats().OutMsgs-sent, c.reads)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("having heard %s, the fold is %+v, want %+v", name, got, want)
		}
	}

	var heard Heard
	for i, to := range []string{events.Nobody, events.Nobody, "next", events.Nobody} {
		heard.Add(reply(to, "").Address, stored[i])
	}
	Equal(t, "the bytes kept from the handoff on", heard.bytes, len(stored[2].Data)+len(stored[3].Data))
}
