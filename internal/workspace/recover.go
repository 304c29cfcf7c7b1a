package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/gitrepo"
	"example.com/baton/pkg/handoff"
)

// RecoverOptions say where to look for the work to carry on.
type RecoverOptions struct {
	Dir  string         // default: the current directory
	Plan string         // start cold from this plan, whatever handoffs there are
	Last *handoff.State // the last handoff, complete or not; nil: look in Dir
	Sort handoff.Sorter // places what the rules leave over in HANDOFF.md; may be nil
}

// Recovery is where the work stands. As JSON it is what baton recover prints.
type Recovery struct {
	State handoff.State `json:"state"` // a valid handoff to start a run from
	Drift []Drift       `json:"drift"`
	Steps []Step        `json:"steps"`
	// Source is SourceHandoff, SourceGit, or the path of the document used.
	Source  string   `json:"source"`
	Remarks []string `json:"remarks,omitempty"` // what was passed over or could not be checked
}

// The sources of a [Recovery] that are not files.
const (
	SourceHandoff = "the last handoff"
	SourceGit     = "git history"
)

// ErrNothingToRecover means that a workspace holds no trace of any work.
var ErrNothingToRecover = errors.New("found no handoff, plan or git history")

// HandoffFile is where a workspace keeps its handoff as a document.
const HandoffFile = "HANDOFF.md"

const driftNote = "Drift found on recovery"

// Recover drafts a handoff from the first of these that there is: o.Plan, o.Last,
// HANDOFF.md, a plan in the workspace, the git history. It changes nothing.
func Recover(ctx context.Context, o RecoverOptions) (Recovery, error) {
	r := recoverer{folder: openFolder(o.Dir)}
	if r.err != nil {
		return Recovery{}, fmt.Errorf("workspace: %w", r.err)
	}
	defer r.close()
	r.readGit(ctx)
	if err := cmp.Or(r.draft(ctx, o), ctx.Err()); err != nil {
		return Recovery{}, err
	}
	s := &r.State
	s.Task = orIfBlank(s.Task, "Carry on the work that this handoff describes")
	s.From, s.To = orIfBlank(s.From, "recover"), orIfBlank(s.To, "next-agent")
	s.Date, s.Evidence = time.Now().UTC().Format(time.RFC3339), Observe(r.dir, *s)
	// With fresh evidence the next agent would find no drift for itself.
	s.Notes = slices.DeleteFunc(slices.Clone(s.Notes), func(n handoff.Note) bool { return n.Title == driftNote && len(r.Drift) > 0 })
	if len(r.Drift) > 0 {
		s.Notes = append(s.Notes, handoff.Note{Title: driftNote, Text: Describe(r.Drift)})
	}
	r.Drift, r.Steps = append([]Drift{}, r.Drift...), append([]Step{}, r.Steps...) // [] in JSON, not null
	return r.Recovery, s.Validate()
}

func orIfBlank(text, fallback string) string {
	if strings.TrimSpace(text) == "" {
		return fallback
	}
	return text
}

// A recoverer builds a Recovery.
type recoverer struct {
	folder
	Recovery

	branch  string
	history history  // recent commits
	dirty   []string // files with changes that are not committed
	hasGit  bool     // whether history and dirty could be read
}

func (r *recoverer) remark(format string, args ...any) {
	r.Remarks = append(r.Remarks, oneLine(fmt.Sprintf(format, args...)))
}

func (r *recoverer) readGit(ctx context.Context) {
	repo, ok := gitrepo.Of(r.dir)
	if !ok {
		return
	}
	r.branch, _ = repo.Head()
	var err error
	// A new repository's HEAD names no commit yet.
	r.history, err = repo.Log(ctx, "--ignore-missing", "HEAD")
	if err == nil {
		r.dirty, err = repo.Uncommitted(ctx)
	}
	r.hasGit = err == nil
	if err != nil {
		r.remark("The git repository could not be read: %v", err)
	}
}

func (r *recoverer) draft(ctx context.Context, o RecoverOptions) error {
	if o.Plan != "" {
		name, plan, text, err := r.givenPlan(o.Plan)
		if err != nil {
			return err
		}
		r.fromPlan(name, plan)
		if _, inside := r.local(name); !inside { // no file tool could read it there
			r.State.Notes = append(r.State.Notes, handoff.Note{Title: "The text of the plan", Text: strings.TrimSpace(text)})
		}
		return nil
	}
	if o.Last != nil {
		r.fromHandoff(ctx, SourceHandoff, *o.Last, time.Time{})
		return nil
	}
	if name, ok := r.find(HandoffFile); ok {
		doc, err := r.readHandoff(name, o.Sort)
		if _, incomplete := errors.AsType[*handoff.ValidationError](err); incomplete {
			r.remark("%s is incomplete: %v", name, err)
			err = nil
		}
		if err == nil {
			r.fromHandoff(ctx, name, doc.State, r.lastWritten(name))
			return nil
		}
		// A session that died may have left it empty. Anything more must not be passed over.
		if !errors.Is(err, errEmpty) {
			return fmt.Errorf("%s: %w", name, err)
		}
		r.remark("%s is empty", name)
	}
	if name, plan, ok := r.findPlan(); ok {
		r.fromPlan(name, plan)
		return nil
	}
	if len(r.history)+len(r.dirty) == 0 {
		return fmt.Errorf("%w in %s%s", ErrNothingToRecover, r.dir, strings.Join(append([]string{""}, r.Remarks...), "; "))
	}
	r.fromHistory()
	return nil
}
