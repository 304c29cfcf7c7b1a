package simulation

import (
	"slices"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// store appends an event behind its branch's fence, and returns it as its writer folds it.
func (w *world) store(e events.Event, after uint64, claim string) (events.Event, bool) {
	if branch := w.branches[e.Branch]; len(branch) > 0 && branch[len(branch)-1].Seq != after {
		return e, false
	}
	e.ID, e.Time = "id", w.now
	wire, err := e.MarshalJSON()
	var read events.Event
	if err == nil {
		err = read.UnmarshalJSON(wire)
	}
	if err != nil {
		violate("the log explains everything: %s does not survive the codec: %v", e.Type(), err)
	}
	e.Seq, e.Data = uint64(len(w.log)+1), run.AsRead(e.Data)
	read.Address, read.Seq = e.Address, e.Seq
	w.log, w.branches[e.Branch] = append(w.log, read), append(w.branches[e.Branch], read)
	if e.To != events.Nobody && e.To != events.Done {
		w.queue = append(w.queue, &ticket{Delivery: run.Delivery{Address: e.Address, Seq: e.Seq}})
	}
	w.seen[e.Type()]++
	w.promises.check(read, claim)
	if run.StatusCheckpoint(read, false) && !run.Checkpoint(read, false) {
		w.seen["a standing"]++
		w.hasStanding = true
	}
	if w.hasStanding && !w.promises.run.Main().Pruned {
		w.promises.checkStanding(w.branches)
	}
	return e, true
}

// write is journal.Write. Its caller may die before it hears of the outcome.
func (a *actor) write(e events.Event, after uint64) (events.Event, bool) {
	a.pause()
	e, stored := a.store(e, after, a.claim)
	a.pause()
	return e, stored
}

// extend is journal.Extend.
func (a *actor) extend(b *run.Branch, d events.Data) bool {
	e, stored := a.write(b.Event(d), b.Last)
	if stored {
		b.Apply(e)
		a.promises.checkFold(b, a.branches[b.ID])
	}
	return stored
}

// ask returns a branch's events as some leader has them, and how far that leader's log goes.
func (a *actor) ask(branch string) ([]events.Event, uint64) {
	a.pause()
	horizon := len(a.log)
	if a.strikes("a stale read", 8) {
		horizon = max(0, horizon-1-a.random.IntN(12))
	}
	list := a.branches[branch]
	for len(list) > 0 && list[len(list)-1].Seq > uint64(horizon) {
		list = list[:len(list)-1]
	}
	return list, uint64(horizon)
}

// catchUp is journal.sync: it reads backwards to what the fold has, or to a checkpoint.
func (a *actor) catchUp(b *run.Branch, mayStartAtEnd bool) {
	list, horizon := a.ask(b.ID)
	if b.EmptyAt = 0; len(list) == 0 {
		b.EmptyAt = horizon
		return
	}
	if list[len(list)-1].Seq <= b.Last {
		return
	}
	if b.Ended() {
		*b = *run.NewBranch(runID, b.ID)
	}
	start := len(list) - 1
	for start > 0 && list[start-1].Seq > b.Last && !run.Checkpoint(list[start], mayStartAtEnd && start == len(list)-1) {
		start--
	}
	for _, e := range list[start:] {
		b.Apply(e)
	}
}

func (a *actor) sync(b *run.Branch) error {
	a.catchUp(b, true)
	return nil
}

// read is journal.Reader.
func (a *actor) read(b *run.Branch) error {
	a.catchUp(b, !b.IsMain())
	return nil
}

func (a *actor) judge(r *run.Run, d run.Delivery) run.Verdict {
	_ = r.Gather(d, a.read)
	return r.Judge(d)
}

// history is journal.History: each branch is read at another moment, parents first.
func (a *actor) history() (all []events.Event) {
	for todo := []string{events.MainBranch}; len(todo) > 0; todo = todo[1:] {
		list, _ := a.ask(todo[0])
		for _, e := range list {
			if f, ok := e.Data.(events.Fanout); ok {
				for _, child := range f.Branches {
					todo = append(todo, child.ID)
				}
			}
		}
		all = append(all, list...)
	}
	slices.SortFunc(all, func(x, y events.Event) int { return int(x.Seq) - int(y.Seq) })
	return all
}

// amend is journal.Amend. A run that a stale answer does not show is left alone.
func (a *actor) amend(decide func(*run.Run) (*run.Branch, events.Data)) {
	for r := run.New(runID); ; {
		if _ = r.ReadLive(nil, a.sync); !r.Main().Exists() || r.Main().Pruned {
			return
		}
		if b, d := decide(r); d == nil || a.extend(b, d) {
			return
		}
	}
}
