package events

import (
	"io/fs"
	"time"
)

// Changes is what one call did to the files of a shared workspace.
type Changes struct {
	// Base is where the workspace stood in its repository before the call. It is set if there are Files.
	Base  Base         `json:"base,omitzero"`
	Files []FileChange `json:"files,omitempty"`
	// Gaps says, in a sentence each, what could not be recorded.
	Gaps []string `json:"gaps,omitempty"`
}

// FileChange is a path as it was seen before a call, and after.
type FileChange struct {
	Path   string      `json:"path"`
	Before FileVersion `json:"before,omitzero"`
	After  FileVersion `json:"after,omitzero"`
	// From and To are when the two were seen. They order the changes of calls that ran side by side.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// FileVersion is a file, whose content is among the run's objects, or a link. The zero value is neither.
type FileVersion struct {
	Mode   fs.FileMode `json:"mode,omitzero"`
	Size   int64       `json:"size,omitzero"`
	Hash   string      `json:"hash,omitempty"`
	Target string      `json:"target,omitempty"`
}
