package journal

import (
	"errors"
	"reflect"
	"testing"

	"example.com/baton/internal/logtest"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func TestEachGivesTheHistory(t *testing.T) {
	t.Parallel()
	ctx, j := Patient(t), open(t, natstest.Server(t))
	last := map[string]uint64{}
	for i, e := range logtest.Read(t, "campaign").Events() {
		last[e.Branch] = Must(j.Append(ctx, e, last[e.Branch]))(t).Seq
		if i == 5 { // a message without a fence, in the midst of a branch
			last[e.Branch] = Must(j.bus.JS.Publish(ctx, e.Subject(), Must(e.MarshalJSON())(t)))(t).Sequence
		}
	}
	var got []events.Event
	collect := func(most int) func(events.Event) bool {
		got = nil
		return func(e events.Event) bool {
			got = append(got, e)
			return len(got) < most
		}
	}
	want := Must(j.History(ctx, "campaign"))(t)
	Equal(t, "the stray message", want[6].Type(), events.Malformed{}.Type())
	for _, most := range []int{len(want) + 1, 3} {
		NoError(t, j.Each(ctx, "campaign", collect(most)))
		if want := want[:min(most, len(want))]; !reflect.DeepEqual(got, want) {
			t.Errorf("got\n%v\nwant\n%v", got, want)
		}
	}

	pruned := want[0]
	pruned.To, pruned.Data = events.Nobody, events.RunPruned{}
	Must(j.Append(ctx, pruned, last[events.MainBranch]))(t)
	for _, id := range []string{"campaign", "none"} {
		Equal(t, id+" is not found", errors.Is(j.Each(ctx, id, collect(1)), ErrNotFound) && got == nil, true)
	}
}
