package changes

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/baton/internal/filetree"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// FileTools each write one path, and ask the turn's policy just before.
var FileTools = []string{"write_file", "edit_file", "append_file"}

// An edit is what one call did to one path.
type edit struct {
	filetree.Change
	from, to time.Time
	// certain is set for a file tool. Of a command or an assistant it is only known that the file changed while it ran.
	certain bool
}

func (e edit) overlaps(other edit) bool { return !e.from.After(other.to) && !other.from.After(e.to) }

// A history is the fold of what a run's events say of a shared workspace.
type history struct {
	run   string
	base  events.Base
	edits []edit

	missing    []string          // what workers said that they could not record
	unrecorded []string          // what was done by workers that keep no record
	open       map[string]string // the calls that have started, by id
	cutOff     []string
}

func (h *history) apply(d events.Data) {
	switch d := d.(type) {
	case events.ToolStarted:
		h.abandon(d.CallID) // a call that starts again may have done its work the first time
		if slices.Contains(FileTools, d.Name) || d.Name == "run_command" || d.Name == run.ProgramCall {
			h.open[d.CallID] = d.Name
		}
	case events.ToolFinished:
		if d.Unknown && d.Changes == nil {
			h.abandon(d.CallID)
		}
		delete(h.open, d.CallID)
		h.finished(d)
	case events.ModelReplied:
		if d.Changes != nil {
			h.add(*d.Changes, nil)
		}
	case events.RunEnded:
		for _, id := range slices.Sorted(maps.Keys(h.open)) {
			h.abandon(id)
		}
	}
}

func (h *history) abandon(id string) {
	if name, ok := h.open[id]; ok {
		h.cutOff = append(h.cutOff, name+" "+id)
		delete(h.open, id)
	}
}

func (h *history) finished(d events.ToolFinished) {
	if d.Changes == nil {
		h.unrecorded = append(h.unrecorded, d.Wrote...)
		if d.Command != nil {
			h.unrecorded = append(h.unrecorded, "`"+events.Shorten(d.Command.Command, 40)+"`")
		}
		return
	}
	h.add(*d.Changes, d.Wrote)
}

// add takes changes in, of which a file tool made those to the written paths.
func (h *history) add(c events.Changes, written []string) {
	if len(h.edits) == 0 {
		h.base = c.Base
	}
	h.missing = append(h.missing, c.Gaps...)
	for _, f := range c.Files {
		change := filetree.Change{Path: f.Path, Before: filetree.File(f.Before), After: filetree.File(f.After)}
		h.edits = append(h.edits, edit{change, f.From, f.To, slices.Contains(written, f.Path)})
	}
}

// gaps says what the edits lack.
func (h *history) gaps() []string {
	gaps := distinct(h.missing)
	if len(h.unrecorded) > 0 {
		gaps = append(gaps, fmt.Sprintf("The worker kept no record of these writes and commands: %s.", List(distinct(h.unrecorded))))
	}
	if len(h.cutOff) > 0 {
		gaps = append(gaps, fmt.Sprintf("What a call changed before it was cut off is left out: %s.", List(h.cutOff)))
	}
	return gaps
}

func distinct(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
