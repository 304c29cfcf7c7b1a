package landing

import (
	"context"
	"path"
	"slices"
	"strings"

	"example.com/baton/internal/changes"
	"example.com/baton/pkg/events"
)

// work is a run that has ended, and the repository that it is for.
type work struct {
	repository
	reader changes.Reader
	run    events.Status
	ends   []changes.End
	all    changes.Set
}

// begin reads a run, and takes its repository until done is called.
func begin(ctx context.Context, reader changes.Reader, id string, o Options, waiting func()) (w *work, done func(), err error) {
	w = &work{reader: reader}
	r, err := reader.Journal.Load(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	if w.ends, err = reader.Ends(ctx, id); err != nil {
		return nil, nil, err
	}
	w.run = r.Status()
	if !w.run.Status.Ended() || len(w.ends) == 0 || w.ends[len(w.ends)-1].Seq > r.Main().Last {
		return nil, nil, refused("run %s has not ended: wait for it first", id)
	}
	if w.all, err = reader.All(ctx, w.run); err != nil {
		return nil, nil, err
	}
	if w.all.Unrecorded {
		return nil, nil, refused("run %s cannot be landed. %s", id, strings.Join(w.all.Notes, " "))
	}
	if w.repository, err = find(ctx, o.Repository, w.all.Base); err != nil {
		return nil, nil, err
	}
	if o.Guarded {
		if err := w.checkSettings(ctx); err != nil {
			return nil, nil, err
		}
	}
	if done, err = w.lock(ctx, waiting); err != nil {
		return nil, nil, err
	}
	w.removeScratch(ctx)
	return w, done, nil
}

func (w *work) ownBranch() string { return "baton/" + w.run.ID }

// A remainder is the part of a run that a commit's history does not have.
type remainder struct {
	changes.Set
	ends []changes.End
	// landed is the latest end that it does have, if any, and commit is where.
	landed changes.End
	commit string
}

// remainder looks for the run in the history of a commit, which may be none.
func (w *work) remainder(ctx context.Context, commit string) (rest remainder, err error) {
	rest = remainder{Set: w.all, ends: w.ends}
	if commit == "" {
		return rest, nil
	}
	found, err := w.list(ctx, "log", "-z", "--no-show-signature", "--format=%H %B", "--fixed-strings", "--grep="+runTrailer+w.run.ID, commit, "--")
	for i, end := range slices.Backward(w.ends) {
		for _, entry := range found {
			if strings.Contains(entry, eventTrailer+end.EventID+"\n") {
				rest.ends, rest.landed = w.ends[i+1:], end
				rest.commit, _, _ = strings.Cut(entry, " ")
				rest.Set, err = w.reader.Since(ctx, w.run, end)
				return rest, err
			}
		}
	}
	return rest, err
}

// unresolved returns the files that still have the conflict markers that [Rebase] put in.
func (w *work) unresolved(ctx context.Context, set changes.Set) (names []string, err error) {
	if w.ends[0].SameStart(w.run) {
		return nil, nil
	}
	for _, c := range set.Changes {
		text, _, err := c.After.Text(ctx, set.Blobs)
		if err != nil {
			return nil, err
		}
		if strings.Contains(text, "\n>>>>>>> "+w.ownBranch()) {
			names = append(names, path.Join(w.folderOf(set), c.Path))
		}
	}
	return names, nil
}
