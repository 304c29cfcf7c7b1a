package events

import "errors"

const (
	// Format is the version of stores, backups, and all events that a reader of the first release understands in full.
	Format = 1
	// NewestFormat is the latest version that this release reads. An event has it only if a reader that
	// ignored a part of it would ignore a person. Older workers then leave its run alone.
	NewestFormat = 2
)

// ErrNewerFormat marks data that a later release of Baton wrote.
var ErrNewerFormat = errors.New("written by a newer Baton: upgrade to read it")

// formatOf returns the oldest format that can hold a payload.
func formatOf(d Data) int {
	var newer bool
	switch d := d.(type) {
	case QuestionAsked, QuestionAnswered, MessageSent, TurnPaused, AssistantPrompted:
		newer = true
	case ModelFailed:
		newer = d.Limit
	case ApprovalDecided:
		newer = d.Always != nil || d.Arguments != ""
	case Handoff:
		newer = d.Progress.isNewer()
	case Fanout:
		newer = d.Progress.isNewer()
	case BranchFinished:
		newer = d.Progress.isNewer()
	case RunRetried:
		newer = d.Redo != nil && d.Redo.Fanout.Progress.isNewer()
	}
	if newer {
		return NewestFormat
	}
	return Format
}

// isNewer reports whether a worker of the first format would drop something that matters from p.
func (p Progress) isNewer() bool {
	return len(p.Conversation) > 0 || len(p.Permits) > 0 || !p.Context.IsZero() || p.Result != nil || p.Files != nil && p.Files.Packed
}
