//go:build linux

package chaos

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/run"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

// audit sets the log against the ledger and the workspace, once every run has ended.
type audit struct {
	*world
	ctx context.Context

	author   map[string]string // event id -> the process that had it acknowledged
	effects  map[string]int    // by call id
	asked    map[string]int    // by run
	lines    map[string]int    // how often each "path run word" is in the workspace
	writes   map[string][]write
	branches map[string]map[string][]events.Event // by run and branch

	events, batched, takeovers, unknown, repeatedAsks, large, blamed, requeued, parcels int
}

// write is a successful call of append_file, with the claim that made it and its place in the log.
type write struct {
	claim      string
	start, end uint64
}

func (w *world) audit() *audit {
	ctx, cancel := context.WithTimeout(w.ctx, patience)
	defer cancel()
	a := &audit{world: w, ctx: ctx, author: map[string]string{}, effects: map[string]int{}, asked: map[string]int{},
		lines: map[string]int{}, writes: map[string][]write{}, branches: map[string]map[string][]events.Event{}}
	a.readWitnesses(a.readLog())
	if len(a.branches) != len(w.runs) {
		w.t.Errorf("the log has %d runs, and %d tasks were acknowledged", len(a.branches), len(w.runs))
	}
	for _, id := range w.runs {
		a.checkRun(id)
	}
	a.checkHolders()
	a.checkLeftovers()
	w.t.Logf("%d runs (%d parcels), %d events (%d in batches), %d effects, %d large results; %d takeovers, %d calls of unknown outcome, %d model calls repeated, %d runs blamed for their workers' deaths, %d deliveries requeued",
		len(w.runs), a.parcels, a.events, a.batched, len(a.effects), a.large, a.takeovers, a.unknown, a.repeatedAsks, a.blamed, a.requeued)
	return a
}

// readLog reads the stream itself, since the journal follows links and so would not see a fork. It returns the ids by sequence.
func (a *audit) readLog() map[uint64]string {
	ids := map[uint64]string{}
	NoError(a.t, a.bus.Scan(a.ctx, bus.LogStream, bus.Range{}, func(m jetstream.Msg, meta *jetstream.MsgMetadata) error {
		var e events.Event
		if err := json.Unmarshal(m.Data(), &e); err != nil {
			return err
		}
		if e.Seq = meta.Sequence.Stream; a.branches[e.Run] == nil {
			a.branches[e.Run] = map[string][]events.Event{}
		}
		var last uint64
		if before := a.branches[e.Run][e.Branch]; len(before) > 0 {
			last = before[len(before)-1].Seq
		}
		if m.Headers().Get("Nats-Batch-Id") != "" {
			a.batched++
		}
		if _, lost := e.Data.(events.TurnRequeued); lost {
			a.requeued++
		}
		if expected := m.Headers().Get(jetstream.ExpectedLastSubjSeqHeader); expected != strconv.FormatUint(last, 10) {
			a.t.Errorf("%s/%s forks: event %d expected %s, and came after %d", e.Run, e.Branch, e.Seq, expected, last)
		}
		a.branches[e.Run][e.Branch], ids[e.Seq] = append(a.branches[e.Run][e.Branch], e), e.ID
		return nil
	}))
	a.events = len(ids)
	return ids
}

func (a *audit) readWitnesses(stored map[uint64]string) {
	book := Must(readLedger(a.folder))(a.t)
	for _, e := range book[appended] {
		if a.author[e.ID] = e.Process; stored[e.Seq] != e.ID {
			a.t.Errorf("event %d was acknowledged to %s, and is not in the log", e.Seq, e.Process)
		}
	}
	for _, e := range book[effected] {
		if a.effects[e.ID]++; a.effects[e.ID] > 1 {
			a.t.Errorf("call %s had its effect again, in %s", e.ID, e.Process)
		}
	}
	for _, e := range book[asked] {
		a.asked[e.ID]++
	}
	for n := range hotFiles {
		path := fmt.Sprintf("hot/%d.txt", n)
		text, _ := os.ReadFile(filepath.Join(a.folder, "workspace", path)) // no run may have needed it
		for line := range strings.Lines(string(text)) {
			if a.lines[path+" "+line]++; a.lines[path+" "+line] > 1 {
				a.t.Errorf("%q was written to %s twice", line, path)
			}
		}
	}
}

func (a *audit) checkRun(id string) {
	var history []events.Event
	for name, branch := range a.branches[id] {
		if history = append(history, branch...); name != events.StateBranch {
			a.checkBranch(branch)
		}
	}
	slices.SortFunc(history, func(x, y events.Event) int { return cmp.Compare(x.Seq, y.Seq) })
	fail := func(format string, args ...any) {
		a.t.Errorf("run %s: %s\n%s", id, fmt.Sprintf(format, args...), outline(history))
	}
	ends := all[events.RunEnded](history)
	if len(ends) != 1 {
		fail("it ended %d times", len(ends))
		return
	}
	// Each claim but a turn's last may have asked the model once in vain.
	replies, claims := len(all[events.ModelReplied](history)), len(all[events.TurnStarted](history))
	turns := len(slices.DeleteFunc(all[events.TurnStarted](history), func(s events.TurnStarted) bool { return s.Prompt == nil }))
	if a.repeatedAsks += a.asked[id] - replies; a.asked[id]-replies > claims-turns {
		fail("%d model calls gave %d replies, under %d claims of %d turns", a.asked[id], replies, claims, turns)
	}
	causes := ends[0].Error
	for _, f := range all[events.BranchFinished](history) {
		causes += f.Error
	}
	if strings.Contains(causes, "workers in a row died") && claims >= turns+run.MaxTakeovers {
		a.blamed++
		return
	}
	if isParcel(id) {
		if err := a.checkParcel(id, history, ends[0]); err != nil {
			fail("%v", err)
		}
		return
	}
	if causes != "" || ends[0].Output != "closed "+id || replies != repliesPerRun || len(a.branches[id]) != 4 {
		fail("it gave %q (%s) after %d replies on %d branches", ends[0].Output, causes, replies, len(a.branches[id]))
	}
	var built []string
	if shared := Must(a.client.SharedState(a.ctx, id))(a.t); len(shared) != 1 || json.Unmarshal(shared[0].Value, &built) != nil || len(built) != 2 || built[0] == built[1] {
		fail("its shared state is %v, and must list each branch once", built)
	}
}

// checkBranch checks that a branch has one writer at a time, one answer to each call, and one end.
func (a *audit) checkBranch(branch []events.Event) {
	var claim events.Event // of the holder, if there is one
	calls, starts, answered := map[string]events.Call{}, map[string]uint64{}, map[string]bool{}
	for i, e := range branch {
		fail := func(format string, args ...any) {
			a.t.Errorf("%s/%s, event %d: %s\n%s", e.Run, e.Branch, e.Seq, fmt.Sprintf(format, args...), outline(branch))
		}
		_, claims := e.Data.(events.TurnStarted)
		_, blocked := e.Data.(events.TurnBlocked) // a worker that takes over may find that it has to wait
		if holder, author := a.author[claim.ID], a.author[e.ID]; claim.ID != "" && author != "" && author != holder && !claims && !blocked {
			fail("%s appended it to a turn that %q held", author, holder)
		}
		ends := false
		switch d := e.Data.(type) {
		case events.TurnStarted:
			if claim.ID != "" {
				a.takeovers++
			}
			claim = e
		case events.TurnBlocked, events.TurnReleased, events.Handoff, events.Fanout, events.ApprovalRequested:
			claim = events.Event{}
		case events.ModelReplied:
			for _, c := range d.Calls {
				calls[c.ID] = c
			}
		case events.ToolStarted:
			starts[d.CallID] = e.Seq
		case events.ToolFinished:
			if answered[d.CallID] {
				fail("call %s was answered twice", d.CallID)
			}
			answered[d.CallID] = true
			if fault := a.checkCall(e.Run, calls[d.CallID], d, write{claim.ID, starts[d.CallID], e.Seq}); fault != "" {
				fail("%s %s: %s", d.Name, d.CallID, fault)
			}
		case events.RunEnded, events.BranchFinished:
			ends = true
		}
		if ends != (i == len(branch)-1) {
			fail("a branch must end with its last event, and only then")
		}
	}
}

// checkCall returns what is wrong, if the log's account of a call differs from what happened.
func (a *audit) checkCall(id string, c events.Call, f events.ToolFinished, w write) string {
	switch {
	case f.Unknown:
		a.unknown++
	case f.Name == "run_command" && isDenied(id):
	case !f.Success:
		return "a fault of the bus reached the model: " + f.Error
	case f.Name == "effect":
		if a.effects[id+"/"+c.ID] == 0 {
			return "it succeeded with no effect"
		}
		if f.Stored != "" {
			a.large++
		}
		if output, err := a.client.Output(a.ctx, f); output != receipt(id+"/"+c.ID) {
			return fmt.Sprintf("its result came back as %d other bytes (%v)", len(output), err)
		}
	case f.Name == "append_file":
		var args struct{ Path, Content string }
		if _ = json.Unmarshal([]byte(c.Arguments), &args); a.lines[args.Path+" "+args.Content] == 0 {
			return "its line is not in the file"
		}
		a.writes[args.Path] = append(a.writes[args.Path], w)
	}
	return ""
}

// checkHolders checks that nobody else wrote a path between two writes that were made under one lease.
func (a *audit) checkHolders() {
	for path, writes := range a.writes {
		for i, second := range writes[1:] {
			for _, other := range writes {
				if first := writes[i]; first.claim == second.claim && first.end < other.start && other.end < second.start {
					a.t.Errorf("%s had two holders: event %d wrote it between events %d and %d", path, other.end, first.end, second.start)
				}
			}
		}
	}
}

// checkLeftovers checks that the index catches up with the log, and that no path stays held.
func (a *audit) checkLeftovers() {
	list := Must(a.client.Runs(a.ctx, baton.Filter{}))(a.t)
	if open := slices.DeleteFunc(slices.Clone(list), func(s baton.Status) bool { return s.Status.Ended() }); len(list) != len(a.runs) || len(open) > 0 {
		a.t.Errorf("the index lists %d of %d runs, and these as open: %+v", len(list), len(a.runs), open)
	}
	if !eventually(patience, func() bool { holders, _, err := a.client.Locks(a.ctx); return err == nil && len(holders) == 0 }) {
		a.t.Error("paths are still held")
	}
}

func all[D events.Data](history []events.Event) (list []D) {
	for _, e := range history {
		if d, ok := e.Data.(D); ok {
			list = append(list, d)
		}
	}
	return list
}
