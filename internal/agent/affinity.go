package agent

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"example.com/baton/internal/control"
	"example.com/baton/pkg/events"
)

// A turn that wakes belongs with the worker that has its folder, since ignored files do not travel.
// Any other worker gives the delivery back, for a while: the one with the folder may have no room.

const (
	// folderClaim, in place of a claim, asks a worker whether it has the folder of RUN/BRANCH.
	folderClaim = "folder:"
	// mostPasses and passPause make that while about eight seconds.
	mostPasses = 40
	passPause  = 10 * time.Millisecond
)

var errFolderElsewhere = errors.New("another worker has the turn's folder")

// folderIsElsewhere asks the turn's last holder.
func (d *delivery) folderIsElsewhere() bool {
	w, b := d.worker, d.turn.branch
	last := b.Turn.LastHolder
	if last == nil || last.Worker == w.life.id || b.Progress.Files == nil || d.times > mostPasses {
		return false
	}
	brief, cancel := context.WithTimeout(w.stop.steps, time.Second)
	defer cancel()
	has, _ := w.control.AskHolder(brief, events.Holder{Inbox: last.Inbox, Claim: folderClaim + b.Run + "/" + b.ID})
	return has
}

// answer replies to a question in the worker's inbox.
func (w *worker) answer(m *nats.Msg) {
	name, aboutFolder := strings.CutPrefix(string(m.Data), folderClaim)
	if !aboutFolder {
		w.life.confirm(m)
		return
	}
	answer := control.Gone
	if run, branch, _ := strings.Cut(name, "/"); w.stop.steps.Err() == nil && w.folders.has(run, branch) {
		answer = control.Held
	}
	_ = m.Respond([]byte(answer))
}
