package agent

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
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
	worker   *worker
	message  jetstream.Msg
	received time.Time
	slots    int64 // of the worker's, that it takes up

	times  uint64 // that it has been delivered
	ticket run.Delivery
	turn   *turn
}

// handle works on a delivery for as long as its turn is this worker's, and then settles it.
func (d *delivery) handle() {
	w := d.worker
	stored, times, err := journal.Delivered(d.message)
	if err != nil {
		w.inFlight.Delete(d)
		w.config.Log.Warn().Err(err).Msg("the turn will be delivered again")
		return
	}
	at, _ := events.ParseSubject(stored.Subject)
	d.times, d.ticket = times, run.Delivery{Address: at, Seq: stored.Seq}
	t := w.newTurn(d.ticket, times > 1)
	d.turn = t

	err = d.read(stored)
	if err == nil && d.verdict() == run.Act {
		err = d.take()
	}
	t.close()
	w.inFlight.Delete(d) // a progress ack would undo a nak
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

// read reads what the verdict on the delivery depends on.
func (d *delivery) read(stored *journal.Message) error {
	w, t := d.worker, d.turn
	switch {
	case t.member == nil || run.Misplaced(d.ticket.Address):
		return nil // it belongs to no run, and the coordinator records that
	case w.stop.steps.Err() != nil:
		return errStopping
	case t.branch.IsMain() && !t.redelivered && d.justStored(stored) && w.journal.Adopt(w.stop.bus, t.branch, stored):
		t.known.Store(t.branch.Last)
		return nil
	}
	if kept := w.parked.take(d.ticket.Run, d.ticket.Branch); kept != nil {
		if err := w.journal.Revive(w.stop.bus, t.branch, kept); err != nil {
			return err
		}
	}
	verdict, err := w.journal.Judge(w.stop.bus, t.run, d.ticket)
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
	return d.turn.run.Judge(d.ticket)
}

// justStored reports whether m came straight from its append, so that the log need not be asked what followed it.
// If something did, the turn's first append is refused, and only a function agent runs before that.
func (d *delivery) justStored(m *journal.Message) bool {
	return m.Time.After(d.worker.started) && time.Since(m.Time).Abs() < 100*time.Millisecond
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
