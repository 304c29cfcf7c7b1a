package agent

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
)

// aloneAfter is the number of takeovers after which a turn gets a worker to itself,
// so that a task that kills its worker takes no other turn down with it.
const aloneAfter = 2

var (
	errBlocked   = errors.New("the turn waits for paths")
	errElsewhere = errors.New("another worker has the turn")
	errUnfit     = errors.New("this machine cannot take the turn")
)

// delivery is a message from an agent's queue. It finds out whether there is a turn to take, and is settled afterwards.
type delivery struct {
	*puller                // that took it
	message  jetstream.Msg // nil if the turn overtakes, and so is taken before its message comes
	received time.Time
	slots    int64 // of the worker's, that it takes up

	times  uint64 // that it has been delivered
	ticket ticket
	turn   *turn
	access access
	inLine atomic.Bool // while it waits for its provider's rate
}

// handle works on a delivery for as long as its turn is this worker's, and then settles it.
func (d *delivery) handle() {
	if m := d.shift.members[d.ticket.To]; m != nil && m.Kind().UsesModel {
		d.access = access{gate: d.shift.gates[m.Agent.Provider], place: d.ticket.Place}
	}
	err := d.attempt()
	for errors.Is(err, errInLine) {
		d.waitInLine()
		err = d.attempt()
	}
	d.access.leave()
	d.worker.inFlight.Delete(d) // a progress ack would undo a nak
	if d.message == nil {
		d.turn.leaveQueue(false)
		return
	}
	d.settle(err)
}

// attempt reads the branch, and takes its turn if there is one.
func (d *delivery) attempt() error {
	earlier := d.turn
	d.turn = d.worker.newTurn(d.shift, d.ticket.Delivery, d.times != 1 || earlier != nil)
	d.turn.access = &d.access
	defer d.turn.close()
	if err := d.read(earlier); err != nil {
		return err
	}
	open := d.verdict() == run.Act
	if d.message == nil && earlier == nil && (!open || d.turn.branch.Turn.Holder != nil) {
		d.worker.backlog.cameTooLate()
	}
	if !open {
		return nil
	}
	return d.take()
}

// settle tells the queue what has become of the delivery.
func (d *delivery) settle(err error) {
	w, t, times := d.worker, d.turn, d.times
	settled := err == nil && d.verdict() == run.Settle
	if errors.Is(err, errBlocked) {
		w.pathQueue.PutBack(t.place(), d.message)
		return
	}
	t.leaveQueue(settled)
	switch {
	case errors.Is(err, errUnfit):
		// Each try may fetch much, so the pause grows. It is random, or the queue could pick this worker every time.
		_ = d.message.NakWithDelay(rand.N(min(100*time.Millisecond<<min(times, 10), w.config.Lease)))
	case errors.Is(err, errFolderElsewhere):
		_ = d.message.NakWithDelay(time.Duration(times) * passPause)
	case settled:
		w.parked.keep(t.branch)
		_ = d.message.Ack()
	case errors.Is(err, errStopping) && !t.claimed():
		_ = d.message.Nak()
	case err != nil && !errors.Is(err, errElsewhere) && !errors.Is(err, errStopping):
		t.log.Warn().Err(err).Msg("the turn will be delivered again")
	}
	// Otherwise nothing is sent. Acks and naks are not fenced, and would act on another worker's delivery.
}

// read reads what the verdict on the delivery depends on. The fold of an earlier attempt, if there was one, spares it most.
func (d *delivery) read(earlier *turn) error {
	w, t := d.worker, d.turn
	switch {
	case t.member == nil || run.Misplaced(d.ticket.Address):
		return nil // it belongs to no run, and the coordinator records that
	case d.shift.taking.Err() != nil:
		return errStopping
	case t.branch.IsMain() && !t.redelivered && d.justStored() && d.adopt():
		t.known.Store(t.branch.Last)
		return nil
	}
	kept := w.parked.take(d.ticket.Run, d.ticket.Branch)
	if earlier != nil {
		kept = earlier.branch
	}
	if kept != nil {
		if err := w.journal.Revive(w.stop.bus, t.branch, kept); err != nil {
			return err
		}
	}
	verdict, err := w.journal.Judge(w.stop.bus, t.run, d.ticket.Delivery)
	t.known.Store(t.branch.Last)
	if err != nil || verdict != run.Act || !t.member.LimitsSpend() {
		return err
	}
	return t.syncAll()
}

// verdict says what must become of the delivery, as far as the folds know.
func (d *delivery) verdict() run.Verdict {
	if d.turn.member == nil {
		return run.Settle
	}
	return d.turn.run.Judge(d.ticket.Delivery)
}

// justStored reports whether the ticket came straight from its append, so that the log need not be asked what followed it.
// If something did, the turn's first append is refused, and only a function agent runs before that.
func (d *delivery) justStored() bool {
	return d.ticket.Since.After(d.worker.started) && time.Since(d.ticket.Since).Abs() < 100*time.Millisecond
}

// adopt starts the fold from the message alone, if that will do.
func (d *delivery) adopt() bool {
	stored, _, err := journal.Delivered(d.message)
	return err == nil && d.worker.journal.Adopt(d.worker.stop.bus, d.turn.branch, stored)
}

// take makes sure that nobody else has the turn, and runs it.
func (d *delivery) take() error {
	t, b := d.turn, d.turn.branch
	if cause := t.fault(); cause != "" {
		_, err := t.tryAppend(t.run.Abort(b, cause))
		return err
	}
	holder := b.Turn.Holder
	if holder == nil {
		if d.folderIsElsewhere() {
			return errFolderElsewhere
		}
		return t.work()
	}
	if held, err := d.worker.life.holds(*holder); err != nil || held {
		return errors.Join(err, errElsewhere)
	}
	if b.Turn.Takeovers >= aloneAfter {
		if err := d.takeAllSlots(); err != nil {
			return err
		}
	}
	if err := t.sync(); err != nil || d.verdict() != run.Act {
		return err
	}
	if now := b.Turn.Holder; now != nil {
		if now.Claim != holder.Claim {
			return errElsewhere
		}
		t.log.Warn().Str("from", holder.Worker).Msg("taking over a turn whose worker is gone")
	}
	return t.work()
}

// takeAllSlots waits until the worker has no other turn.
func (d *delivery) takeAllSlots() error {
	w, all := d.worker, int64(d.worker.config.Concurrency)
	w.slots.Release(d.slots)
	d.slots = 0
	if w.slots.Acquire(w.stop.steps, all) != nil {
		return errStopping
	}
	d.slots = all
	return nil
}
