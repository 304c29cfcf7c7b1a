package progress

import (
	"maps"
	"slices"
	"time"

	"example.com/baton/internal/timeline"
	"example.com/baton/pkg/events"
)

// story is what a view remembers of one run. It may have missed the start.
type story struct {
	timeline *timeline.Timeline
	began    time.Time
	usage    events.Usage // of the replies that it has seen

	drafts map[string]*draft // by branch
	// said has each branch's last reply, if that was printed as it was written.
	said map[string]string
}

func newStory(run string, began time.Time) *story {
	return &story{timeline: timeline.New(run), began: began, drafts: map[string]*draft{}, said: map[string]string{}}
}

// work is what an open branch is doing, in words.
type work struct {
	agent, doing string
	since        time.Time
	held         bool // by a worker
}

// atWork yields each open branch, sorted by id.
func (s *story) atWork(yield func(branch string, w work) bool) {
	open := map[string]work{}
	for branch, d := range s.drafts { // the view may have begun in mid-reply
		open[branch] = work{d.agent, "working", d.began, true}
	}
	for _, b := range s.timeline.Branches() {
		if now := b.Now; now.Status != "" {
			open[b.ID] = work{now.Agent, doing(now), now.Since, now.Status == events.Running}
		}
	}
	for _, branch := range slices.Sorted(maps.Keys(open)) {
		if !yield(branch, open[branch]) {
			return
		}
	}
}

func doing(now timeline.Activity) string {
	switch {
	case now.Status == events.Queued:
		return "waits for a worker"
	case now.Status == events.Waiting:
		return "waits for " + now.WaitingFor
	case now.Call != nil:
		return named(now.Call)
	}
	return "working"
}
