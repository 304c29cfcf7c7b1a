// Package pickup carries work from one coding assistant's session to the next, with no help from its model.
//
// [Desk.Keep] turns a transcript into a saved handoff, and [Desk.Opening] and [Desk.Briefing] put one into words.
// A name holds the work that was saved last. Other work that it held is set aside under a name of its own.
package pickup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/baton/internal/saved"
	"example.com/baton/internal/secret"
	"example.com/baton/internal/transcript"
	"example.com/baton/internal/workspace"
)

// Desk is where the work of one workspace is saved, under one name.
type Desk struct {
	store     saved.Store
	dir, name string
	secrets   secret.Set
}

// Folder returns the form of a workspace's path that names belong to.
func Folder(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", fmt.Errorf("workspace: %w", err)
	}
	return dir, nil
}

// At returns the desk of a workspace. The default name is its Git branch.
func At(store saved.Store, dir, name string) (Desk, error) {
	dir, err := Folder(dir)
	if err != nil {
		return Desk{}, err
	}
	name, err = store.Name(dir, name)
	return Desk{store, dir, name, secret.InEnvironment(os.Environ())}, err
}

// Saved returns what the name holds, or [saved.ErrNotFound].
func (d Desk) Saved(ctx context.Context) (saved.Entry, error) {
	return d.store.Get(ctx, d.dir, d.name)
}

// Keep saves what a session has added since it was last saved, and returns the entry that holds its work.
// If there is nothing to save and no such entry, the error is [saved.ErrNotFound].
func (d Desk) Keep(ctx context.Context, s transcript.Session) (saved.Entry, error) {
	return d.keep(ctx, s, false)
}

// Take is [Desk.Keep], but brings the session's work to this name even if all of it is saved under another.
func (d Desk) Take(ctx context.Context, s transcript.Session) (saved.Entry, error) {
	return d.keep(ctx, s, true)
}

func (d Desk) keep(ctx context.Context, s transcript.Session, here bool) (saved.Entry, error) {
	earlier, err := d.workOf(ctx, s)
	if err != nil {
		return saved.Entry{}, err
	}
	switch taken := stepsTaken(earlier, s); {
	case taken > 0 && taken == len(s.Steps) && (!here || earlier.Name == d.name):
		return earlier, nil
	case !s.HasRequest():
		return saved.Entry{}, fmt.Errorf("%w: the session has no request", saved.ErrNotFound)
	}
	uncommitted := workspace.StampUncommitted(ctx, d.dir)
	return d.store.Change(ctx, d.dir, d.name, false, func(held saved.Entry) (saved.Entry, error) {
		e := held
		if !d.joins(s, held, earlier) {
			if err := d.store.SetAside(ctx, held); err != nil {
				return e, err
			}
			e = earlier
			e.Workspace, e.Name = d.dir, d.name
		}
		e, task := d.merge(e, s)
		return e.Signed(s.Assistant.Title, task, uncommitted), nil
	})
}

// joins reports whether a session's work belongs with what the name holds, given the entry that has the most of it so far.
func (d Desk) joins(s transcript.Session, held, earlier saved.Entry) bool {
	taken := stepsTaken(earlier, s)
	if taken == 0 && stepsTaken(held, s) == 0 {
		return d.continues(s, held, time.Now())
	}
	// Otherwise the session has changed branch, or other work took the name meanwhile.
	return stepsTaken(held, s) >= taken || slices.ContainsFunc(s.Steps[min(taken, len(s.Steps)):], is(transcript.Restarted))
}

// Add merges what a session has added since its last compaction into whatever the name holds.
// Of the replies it takes the last, and it leaves the task for the assistant to state.
func (d Desk) Add(ctx context.Context, s transcript.Session) error {
	s.Steps = slices.Clone(s.Steps)
	compacted, lastReply := lastIndex(s.Steps, is(transcript.Compaction)), lastIndex(s.Steps, is(transcript.Reply))
	for i, step := range s.Steps {
		if i < compacted || i < lastReply && step.Kind == transcript.Reply {
			s.Steps[i] = transcript.Step{}
		}
	}
	uncommitted := workspace.StampUncommitted(ctx, d.dir)
	_, err := d.store.Change(ctx, d.dir, d.name, false, func(e saved.Entry) (saved.Entry, error) {
		e, _ = d.merge(e, s)
		return e.Signed(s.Assistant.Title, "", uncommitted), nil
	})
	return err
}

// workOf returns the entry that has the most of a session, if any has some.
func (d Desk) workOf(ctx context.Context, s transcript.Session) (most saved.Entry, err error) {
	all, err := d.store.List(ctx, d.dir)
	for _, e := range all {
		if stepsTaken(e, s) > stepsTaken(most, s) {
			most = e
		}
	}
	if err != nil || most.Name == "" {
		return most, err
	}
	return d.store.Get(ctx, d.dir, most.Name)
}

// Recent returns the transcript of the latest session in a workspace, other than the one at a path, unless it is stale.
func Recent(dir, except string) (transcript.File, bool) {
	own, _ := os.Stat(except)
	for file := range transcript.Find(dir, time.Now().Add(-staleAfter)) {
		if info, err := os.Stat(file.Path); err == nil && !os.SameFile(info, own) {
			return file, true
		}
	}
	return transcript.File{}, false
}

// CatchUp saves a session that went on after the last save. An assistant that is killed runs no hook, nor does Codex at its limit.
func (d Desk) CatchUp(ctx context.Context, file transcript.File) error {
	held, err := d.Saved(ctx)
	if err != nil && !errors.Is(err, saved.ErrNotFound) {
		return err
	}
	if held.Updated.After(file.Changed) {
		return nil
	}
	s, err := transcript.ReadFile(file.Assistant, file.Path)
	if err != nil || s.Branch != "" && s.Branch != d.name {
		return err
	}
	_, err = d.Keep(ctx, s)
	return err
}

// KeepLeadUp saves the sessions that the one in a file carries on, back to the one that states the work, unless they are older than the last save.
func (d Desk) KeepLeadUp(ctx context.Context, file transcript.File, s transcript.Session) error {
	held, err := d.Saved(ctx)
	if err != nil && !errors.Is(err, saved.ErrNotFound) {
		return err
	}
	sessions := []transcript.Session{s}
	for before := range transcript.Find(d.dir, held.Updated) {
		if !leansOnEarlier(sessions[len(sessions)-1]) || file.Changed.Sub(before.Changed) > staleAfter {
			break
		}
		if before.Path == file.Path || before.Changed.After(file.Changed) {
			continue
		}
		earlier, _ := transcript.ReadFile(before.Assistant, before.Path) // one that cannot be read has no request
		if earlier.HasRequest() && (earlier.Branch == s.Branch || earlier.Branch == "" || s.Branch == "") {
			sessions = append(sessions, earlier)
		}
	}
	for _, earlier := range slices.Backward(sessions[1:]) {
		if _, err := d.Keep(ctx, earlier); err != nil {
			return err
		}
	}
	return nil
}

func sessionID(s transcript.Session) string { return s.Assistant.Name + ":" + s.ID }

func stepsTaken(e saved.Entry, s transcript.Session) int {
	for _, known := range e.Sessions {
		if known.ID != sessionID(s) {
			continue
		}
		// If the transcript never got the ending that a hook reported, the step in its place is new.
		if last := known.Steps - 1; known.Ahead && last < len(s.Steps) && !is(transcript.Reply, transcript.Failure)(s.Steps[last]) {
			return last
		}
		return known.Steps
	}
	return 0
}

func is(kinds ...transcript.Kind) func(transcript.Step) bool {
	return func(step transcript.Step) bool { return slices.Contains(kinds, step.Kind) }
}

func lastIndex[T any](list []T, match func(T) bool) int {
	for i, item := range slices.Backward(list) {
		if match(item) {
			return i
		}
	}
	return -1
}
