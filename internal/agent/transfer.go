package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/pkg/events"
)

// fetchFiles makes the branch's folder equal to its files as of the last finished call, and ready for work.
// If that keeps failing, the turn has no folder: it is left to other workers if
// the fault is this machine's, and otherwise the branch fails.
func (t *turn) fetchFiles() error {
	if t.folder == nil {
		folder, err := t.folders.take(t.branch.Run, t.branch.ID)
		if err != nil {
			return t.leaveToOthers(err)
		}
		t.folder = folder
	}
	files := *t.branch.Progress.Files
	err := t.retryTransfer(func() error {
		if err := t.findTemplate(files); err != nil {
			return err
		}
		return t.folder.checkout(t.stop.bus, files)
	})
	if err == nil {
		t.resetGit()
		return t.prepareFolder()
	}
	if t.stop.bus.Err() != nil {
		return err
	}
	t.folders.remove(t.folder) // a part of the files would only take up room
	t.folder = nil
	if isDiskFault(err) {
		return t.leaveToOthers(err)
	}
	_, err = t.tryAppend(t.run.Abort(t.branch, fmt.Sprintf("the run's files cannot be fetched: %v", err)))
	return err
}

// isDiskFault reports whether this machine's disk is full, read-only or failing. A name that is too long would fail on any.
func isDiskFault(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && errno != syscall.ENAMETOOLONG
}

// leaveToOthers records what the turn waits for, so that its delivery goes back.
func (t *turn) leaveToOthers(cause error) error {
	const wanted = "a worker that can write the run's files"
	// The first cause stays, or two such workers would keep replacing each other's.
	if !strings.HasPrefix(t.branch.Turn.Wait.Detail, wanted) {
		t.log.Warn().Err(cause).Msg("cannot write a run's files here; leaving its turn to other workers")
		host, _ := os.Hostname()
		reason := fmt.Sprintf("%s (on %s: %s)", wanted, host, events.Shorten(cause.Error(), 300))
		if stored, err := t.tryAppend(events.TurnBlocked{Reason: reason}); !stored {
			return err
		}
	}
	return errUnfit
}

// oneFileTools change no file but the one that they report.
var oneFileTools = []string{"write_file", "edit_file", "append_file"}

// saveFiles stores what a call changed, and returns the new tree, or nil if it is the same.
// If the files cannot be stored, the call fails and says so: they would be lost at the next handoff.
func (t *turn) saveFiles(f *events.ToolFinished) (*string, error) {
	var tree string
	var only []string
	if slices.Contains(oneFileTools, f.Name) {
		only = f.Wrote
	}
	t.folder.lastCall = f.CallID
	known := t.folder.Stranded()
	// A transfer that waits for room in the store must end with its run, so that its chunks are dropped.
	saving, stop := context.WithCancel(t.stop.bus)
	defer stop()
	defer context.AfterFunc(t.ctx, func() {
		if errors.Is(context.Cause(t.ctx), errUnwanted) {
			stop()
		}
	})()
	err := t.retryTransfer(func() (err error) {
		tree, err = t.folder.Snapshot(saving, only...)
		return err
	})
	f.Output += strandedNotice(known, t.folder.Stranded())
	switch {
	case t.stop.bus.Err() != nil:
		return nil, context.Cause(t.stop.bus)
	case err != nil:
		f.Success, f.Error = false, fmt.Sprintf("the files cannot be saved, and will not reach the next agent: %v", err)
		return nil, nil
	}
	t.folder.unrecorded.from, t.folder.unrecorded.to = tree, tree
	if tree == t.branch.Progress.Files.Tree {
		return nil, nil
	}
	return &tree, nil
}

// strandedNotice tells an agent which links of its call cannot travel.
func strandedNotice(before, after []string) string {
	var names []string
	for _, name := range after {
		if !slices.Contains(before, name) {
			names = append(names, strconv.Quote(name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "\n[These links could lead out of the workspace, and will not reach the next agent: " + events.Shorten(strings.Join(names, ", "), 300) + "]"
}

// retryTransfer repeats a transfer that a change of connection may have broken off.
func (t *turn) retryTransfer(transfer func() error) error {
	failures := 0
	for {
		session := t.bus.Session()
		err := transfer()
		if session.Err() == nil && t.life.alive() {
			failures++
		}
		if err == nil || failures == 3 || !bus.Sleep(t.stop.bus, 100*time.Millisecond) {
			return err
		}
	}
}
