package baton

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/baton/internal/changes"
	"example.com/baton/internal/landing"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// Changes is what a run has changed, for somebody to read.
type Changes struct {
	Files []FileChange `json:"files"`
	// Notes says what is missing, and where another run or a person may have had a hand.
	Notes []string `json:"notes"`
}

// FileChange is the change to one file.
type FileChange = changes.File

// Changes returns what a run has changed so far, in its own files or in a shared workspace.
// A run in a shared workspace whose worker kept no record gives [ErrRefused].
func (c *Client) Changes(ctx context.Context, id string) (Changes, error) {
	set, err := c.changeSet(ctx, id)
	if err != nil {
		return Changes{}, err
	}
	files, err := set.Files(ctx)
	return Changes{files, append([]string{}, set.Notes...)}, err
}

// Diff writes the files of [Client.Changes], binary ones included, as a patch that git apply accepts. It logs the notes as warnings.
func (c *Client) Diff(ctx context.Context, id string, w io.Writer) error {
	set, err := c.changeSet(ctx, id)
	if err != nil {
		return err
	}
	for _, note := range set.Notes {
		c.log.Warn().Msg(note)
	}
	return set.Patch(ctx, w)
}

func (c *Client) changeSet(ctx context.Context, id string) (changes.Set, error) {
	s, err := c.Status(ctx, id)
	if err != nil || s.Files == nil && s.Workspace == "" { // no worker has had it yet
		return changes.Set{}, err
	}
	set, err := c.changeReader().All(ctx, s)
	if err == nil && set.Unrecorded && len(set.Changes) == 0 {
		err = fmt.Errorf("%w: what run %s changed is not known. %s", ErrRefused, id, strings.Join(set.Notes, " "))
	}
	return set, err
}

func (c *Client) changeReader() changes.Reader {
	return changes.Reader{Journal: c.control.Journal, RunsIn: c.runsIn}
}

// runsIn is not [Filter.Workspace], which takes only a folder of this machine.
func (c *Client) runsIn(ctx context.Context, workspace string) ([]Status, error) {
	all, err := c.Runs(ctx, Filter{})
	return slices.DeleteFunc(all, func(s Status) bool { return s.Workspace != workspace }), err
}

// Landing says where a run lands. The zero value commits it on the branch baton/RUN.
type Landing struct {
	// Repository is a folder in the repository. The default is the current one if
	// that has the run's base commit, and else the one that the run came from.
	Repository string
	// Into is a branch that gets the run's commit on top of its present head.
	Into string
	// Check is a shell command that must pass, in a checkout of the result, before Into moves.
	// It runs with this process's rights and environment, outside the sandbox.
	Check string
	// Output gets what Check prints, and a line whenever the landing waits or starts again.
	Output io.Writer
	// Guarded refuses a repository whose own git settings may start a program. Set it when somebody else asks for the landing.
	Guarded bool
}

// Landed is what came of a landing. Its Outcome is one of the constants below.
type Landed = landing.Result

// The outcomes of a landing. Only the first changes anything.
const (
	LandCommitted   = landing.Committed
	LandNothingNew  = landing.NothingNew // the branch has the changes already, or there are none
	LandConflict    = landing.Conflict
	LandCheckFailed = landing.CheckFailed
)

// Land commits what a run changed, as the user whose git settings this process has. It pushes nothing.
//
// A conflict or a failed check is no error: the outcome says so, and the result's Request and Onto are for
// [Client.Continue]. A run that has not ended, and a landing that would overwrite uncommitted work, give [ErrRefused].
func (c *Client) Land(ctx context.Context, id string, l Landing) (Landed, error) {
	return landing.Land(ctx, c.changeReader(), id, landing.Options(l))
}

// newBase stores the files with which a run goes on, if it is to get others.
func (c *Client) newBase(ctx context.Context, id string, f FollowUp) (*run.NewBase, error) {
	if f.Onto == "" {
		return nil, nil
	}
	s, err := c.Status(ctx, id)
	if err != nil {
		return nil, err
	}
	roster, err := c.control.Roster(ctx, s.Team)
	if err != nil {
		return nil, err
	}
	seed := func(dir string) (*events.Files, error) { return c.seed(ctx, id, dir, roster) }
	return landing.Rebase(ctx, c.changeReader(), id, landing.Options{Repository: f.Repository, Into: f.Onto, Guarded: f.Guarded}, seed)
}
