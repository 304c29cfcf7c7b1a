package agent

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/baton/internal/changes"
	"example.com/baton/internal/control"
	"example.com/baton/internal/filetree"
	"example.com/baton/internal/index"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/tools"
)

const diffTool = "diff"

// sharedFolder is how a worker learns what runs change in its workspace.
type sharedFolder struct {
	*changes.Watch
	changes.Reader
}

func newSharedFolder(c *control.Control, config Config) sharedFolder {
	runsIn := func(ctx context.Context, workspace string) ([]events.Status, error) {
		if err := c.Index.CatchUp(ctx); err != nil {
			return nil, err
		}
		return c.Index.List(ctx, index.Filter{Workspace: workspace})
	}
	return sharedFolder{changes.NewWatch(config.Workspace, config.Hidden), changes.Reader{Journal: c.Journal, RunsIn: runsIn}}
}

// A recording notes what the call under way changes in the shared workspace.
type recording struct {
	call *changes.Call
	// onWrite is set for a file tool, whose recording starts once it says which file it will write.
	onWrite *changes.Watch
}

func (t *turn) startRecording(call events.Call) (r recording) {
	switch {
	case t.branch.Progress.Files != nil, t.isOwn(call):
	case t.member.writesAnywhere(call.Name):
		r.call = t.folders.shared.BeforeCommand(t.ctx)
	case slices.Contains(changes.FileTools, call.Name):
		r.onWrite = t.folders.shared.Watch
	}
	return r
}

func (r *recording) beforeWrite(ctx context.Context, path string) {
	if r.onWrite != nil {
		r.call = r.onWrite.BeforeWrite(ctx, path)
	}
}

func (t *turn) finishRecording(effects tools.Effects) *events.Changes {
	r := t.paths.recording
	t.paths.recording = recording{}
	if r.call == nil || r.onWrite != nil && len(effects.Wrote) == 0 {
		return nil
	}
	return r.call.Finish(t.stop.bus, t.journal.Blobs(t.branch.Run), t.journal.Secrets())
}

// watchAssistant is called before an assistant is set to work. It may tell of a call only
// after the effect, so the shared workspace is watched all the while, and not call by call.
func (t *turn) watchAssistant() {
	if t.branch.Progress.Files == nil {
		t.watched = t.folders.shared.BeforeCommand(t.ctx)
	}
}

// assistantChanges returns what has changed since it was last called, or nil if nothing is watched.
func (t *turn) assistantChanges() *events.Changes {
	if t.watched == nil {
		return nil
	}
	return t.watched.Finish(t.stop.bus, t.journal.Blobs(t.branch.Run), t.journal.Secrets())
}

// noteUnreported gives the assistant's next reply the changes that no call has accounted for, such as its hooks'.
func (t *turn) noteUnreported() {
	if c := t.assistantChanges(); c != nil && len(c.Files)+len(c.Gaps) > 0 {
		t.talk.unrecorded.Changes = c
	}
}

// changesSoFar returns what the run has changed, as this branch has it.
func (t *turn) changesSoFar() func(context.Context) (changes.Set, error) {
	s := events.Status{ID: t.branch.Run, Files: t.branch.Progress.Files, Workspace: t.workspace}
	return func(ctx context.Context) (changes.Set, error) { return t.folders.shared.All(ctx, s) }
}

// writesAnywhere reports whether a tool is carried out by a process in the workspace.
func (m *member) writesAnywhere(tool string) bool {
	for name, server := range m.Team.MCPServers {
		if len(server.Command) > 0 && strings.HasPrefix(tool, name+"_") && !m.ReadOnly[tool] {
			return true
		}
	}
	return tool == "run_command" || tool == run.ProgramCall
}

type diffArgs struct {
	Path string `json:"path,omitempty" jsonschema:"only this file or folder"`
}

// diff lists the files first, so that a result which is cut short still names them all.
func (s *callScope) diff(ctx context.Context, in diffArgs) (string, error) {
	only := path.Clean(filepath.ToSlash(in.Path))
	if !filepath.IsLocal(only) {
		return "", errors.New("give a path within the workspace, from its top")
	}
	set, err := s.changes(ctx)
	if err != nil {
		return "", err
	}
	all := len(set.Changes)
	set.Changes = slices.DeleteFunc(set.Changes, func(c filetree.Change) bool {
		return only != "." && c.Path != only && !strings.HasPrefix(c.Path, only+"/")
	})
	files, err := set.Files(ctx)
	var text strings.Builder
	if all == 0 {
		text.WriteString("This run has changed no file.\n")
	} else if len(files) == 0 {
		fmt.Fprintf(&text, "This run has changed nothing at %s. Leave out path to see what it has changed.\n", only)
	}
	for _, f := range files {
		fmt.Fprintln(&text, f)
	}
	for _, note := range set.Notes {
		fmt.Fprintln(&text, "Note:", note)
	}
	for _, f := range files {
		text.WriteString("\n" + f.Patch)
	}
	return text.String(), err
}
