package run

import (
	"slices"

	"example.com/baton/pkg/events"
)

// Delivery is an event that a queue has handed to a worker or a coordinator.
type Delivery struct {
	events.Address
	Seq uint64
}

// Verdict is what must become of a delivery.
type Verdict int

// The verdicts. Only Settle allows an acknowledgement.
const (
	// Behind means that the folds are older than the delivery, and must be read again.
	Behind Verdict = iota
	// Act means that there is work: the branch's turn, or the [Run.Duties] of a coordinator.
	Act
	// Keep means that there is no work yet, and no sign that another delivery will bring it.
	Keep
	// Settle means that the log shows why the delivery is no longer needed.
	Settle
)

// Misplaced reports whether an address names no branch that could have work.
func Misplaced(at events.Address) bool {
	return events.CheckID(at.Run) != nil || events.CheckID(at.Branch) != nil || at.Branch == events.StateBranch
}

// Gather passes to read each branch that the verdict on a delivery depends on.
// The fold of main must not start at its end, which does not say how often the run was retried.
func (r *Run) Gather(d Delivery, read func(*Branch) error) error {
	if Misplaced(d.Address) {
		return nil
	}
	b := r.Branch(d.Branch)
	if err := read(b); err != nil || b.Last >= d.Seq && b.Ticket != d.Seq {
		return err
	}
	if err := r.ReadAncestors(b, read); err != nil || d.To != events.Coordinator {
		return err
	}
	for _, child := range r.Children(r.Waiter(d)) {
		if child != b && !child.succeeded() {
			if err := read(child); err != nil {
				return err
			}
		}
	}
	return nil
}

// ReadAncestors passes to read the branches that b descends from.
func (r *Run) ReadAncestors(b *Branch, read func(*Branch) error) error {
	ancestors := b.Progress.Scope.Ancestors
	if len(ancestors) == 0 && !b.IsMain() { // its first event is unread, or unreadable
		return r.ReadLive(b, read)
	}
	for _, id := range ancestors {
		if err := read(r.Branch(id)); err != nil {
			return err
		}
	}
	return nil
}

// ReadLive passes to read the main branch and all that it waits for, except skip and those that cannot change.
func (r *Run) ReadLive(skip *Branch, read func(*Branch) error) error {
	for todo := []*Branch{r.Main()}; len(todo) > 0; todo = todo[1:] {
		if b := todo[0]; b != skip && !b.succeeded() {
			if err := read(b); err != nil {
				return err
			}
			todo = append(todo, r.Children(b)...)
		}
	}
	return nil
}

// Judge gives the verdict on a delivery, from the folds that [Run.Gather] names.
//
// Each fold may be out of date, since a leader that was cut off goes on answering reads for a while.
// So a delivery is settled for what the folds show, and never for what they lack.
func (r *Run) Judge(d Delivery) Verdict {
	b := r.Branch(d.Branch)
	switch {
	case Misplaced(d.Address), r.Main().Pruned, b.EmptyAt >= d.Seq:
		return Settle
	case b.Last < d.Seq:
		return Behind
	case b.Ticket != d.Seq, b.End != nil, b.Turn.Wait.Parked() && b.Finished == nil:
		return Settle
	case (d.To == events.Coordinator) != (b.Fanout != nil || b.Finished != nil):
		return Settle // it went to the wrong actor
	}
	if verdict := r.judgeAncestors(b, d.Seq); verdict != Act || d.To != events.Coordinator {
		return verdict
	}
	return r.judgeWait(r.Waiter(d), d.Seq)
}

// judgeAncestors returns Act if every ancestor of b waits for it.
func (r *Run) judgeAncestors(b *Branch, ticket uint64) Verdict {
	line := r.line(b)
	for i, a := range line[:len(line)-1] {
		switch {
		case a.Ended() && a.Progress.Retries >= b.Progress.Retries:
			return Settle // a retry would give b a new ticket
		case a.Progress.Retries > b.Progress.Retries && b.Finished == nil:
			return Settle // that new ticket is on its way
		case !a.Ended() && slices.Contains(r.Children(a), line[i+1]):
		case max(a.Last, a.EmptyAt) >= ticket:
			return Settle
		default:
			return Behind
		}
	}
	return Act
}

// judgeWait is the verdict on a delivery that may end a wait for branches. A child that looks open may
// have finished just before it, so only a later event of a child shows that another delivery will follow.
func (r *Run) judgeWait(waiter *Branch, ticket uint64) Verdict {
	switch {
	case len(r.Duties(waiter)) > 0:
		return Act
	case waiter.Fanout == nil:
		return Settle
	}
	for _, child := range r.Children(waiter) {
		latest := child.Last
		if child.Finished != nil {
			latest = child.Ticket
		}
		if latest > ticket && child.Progress.Retries >= waiter.Progress.Retries {
			return Settle
		}
	}
	return Keep
}

// Waiter returns the branch whose wait for branches a coordinator's delivery is about.
func (r *Run) Waiter(d Delivery) *Branch {
	b := r.Branch(d.Branch)
	if b.Finished == nil || b.IsMain() {
		return b
	}
	line := r.line(b)
	return line[len(line)-2]
}

// line returns the branches from main down to b.
func (r *Run) line(b *Branch) []*Branch {
	if b.IsMain() {
		return []*Branch{b}
	}
	var line []*Branch
	for _, id := range b.Progress.Scope.Ancestors {
		line = append(line, r.Branch(id))
	}
	if len(line) > 0 {
		return append(line, b)
	}
	for _, parent := range r.Live() { // its first event was unreadable
		if slices.Contains(r.Children(parent), b) {
			return append(r.line(parent), b)
		}
	}
	return []*Branch{r.Main(), b}
}

// Awaited returns the newest delivery that would carry a branch on.
// There is none if it has ended, or waits for a person or for other branches.
func (r *Run) Awaited(b *Branch) (Delivery, bool) {
	d := Delivery{events.Address{Team: b.Team, To: b.Agent, Run: b.Run, Branch: b.ID}, b.Ticket}
	switch {
	case r.Main().Ended(), !b.Exists(), b.Ended(), b.Broken != "", b.Turn.Wait.Parked():
		return d, false
	case b.Progress.Retries < r.Main().Progress.Retries:
		return d, false // its parent passes the retry on first
	case b.Fanout == nil:
		return d, true
	}
	d.To = events.Coordinator
	for _, child := range r.Children(b) {
		if child.Finished != nil && child.Ticket > d.Seq {
			d.Branch, d.Seq = child.ID, child.Ticket
		}
	}
	return d, len(r.Duties(b)) > 0
}
