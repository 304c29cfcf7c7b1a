package changes

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"example.com/baton/internal/filetree"
)

// What a composer can have to say of some paths.
const (
	duringCommand = "%s changed while a command or an assistant ran. An edit that a person made at that time would be counted too."
	takenOut      = "Somebody else changed %s between this run's edits. That is left out."
	mixedIn       = "Somebody else changed %s between this run's edits, in the same lines. That is counted too."
)

// A composer joins the edits of a run into one change for each path.
type composer struct {
	blobs  filetree.Blobs
	others []history
	doubts map[string][]string // paths, by what there is to say of them
}

func (c *composer) compose(ctx context.Context, edits []edit) (changes []filetree.Change, err error) {
	own := byPath(edits)
	theirs := map[string]map[string][]edit{}
	for _, other := range c.others {
		theirs[other.run] = byPath(other.edits)
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		steps, doubts := withoutOthers(own[name], theirs)
		change, interruptions, err := c.chain(ctx, withoutOverlap(steps))
		if err != nil {
			return nil, err
		}
		if change.Before == change.After {
			continue
		}
		changes = append(changes, change)
		for _, doubt := range distinct(append(doubts, interruptions...)) {
			c.doubts[doubt] = append(c.doubts[doubt], name)
		}
	}
	return changes, nil
}

// byPath groups edits, each group in the order in which they began.
func byPath(edits []edit) map[string][]edit {
	groups := map[string][]edit{}
	for _, e := range slices.SortedStableFunc(slices.Values(edits), func(a, b edit) int { return a.from.Compare(b.from) }) {
		groups[e.Path] = append(groups[e.Path], e)
	}
	return groups
}

// withoutOthers takes out of a path's edits what the file tools of other runs did while a command ran.
func withoutOthers(edits []edit, theirs map[string]map[string][]edit) (own []edit, doubts []string) {
	type rival struct {
		edit
		run string
	}
	var rivals []rival
	for run, paths := range theirs {
		for _, e := range paths[edits[0].Path] {
			rivals = append(rivals, rival{e, run})
		}
	}
	slices.SortFunc(rivals, func(a, b rival) int { return a.from.Compare(b.from) })
	for _, e := range edits {
		if e.certain {
			own = append(own, e)
			continue
		}
		suspicions := []string{duringCommand}
		for _, r := range rivals {
			switch {
			case !r.overlaps(e):
			case r.certain && r.Before == e.Before:
				e.Before = r.After
			default:
				suspicions = append(suspicions, "Run "+r.run+" may have had a hand in %s: it was at work there at the same time.")
			}
		}
		if e.Before != e.After {
			own, doubts = append(own, e), append(doubts, suspicions...)
		}
	}
	return own, doubts
}

// withoutOverlap makes one edit of those that ran side by side, since each may have seen a part of the others.
func withoutOverlap(edits []edit) (steps []edit) {
	for _, e := range edits {
		if len(steps) == 0 || !e.overlaps(steps[len(steps)-1]) {
			steps = append(steps, e)
		} else if last := &steps[len(steps)-1]; !last.to.After(e.to) {
			last.After, last.to = e.After, e.to
		}
	}
	return steps
}

// chain joins edits that follow each other. What somebody else did between two is moved to before the first.
func (c *composer) chain(ctx context.Context, steps []edit) (all filetree.Change, doubts []string, err error) {
	for i, step := range steps {
		if i == 0 {
			all = step.Change
			continue
		}
		if step.Before != all.After {
			start, apart, err := filetree.MergeFile(ctx, c.blobs, all.After, step.Before, all.Before)
			switch {
			case err != nil:
				return all, nil, err
			case apart:
				all.Before, doubts = start, append(doubts, takenOut)
			default:
				doubts = append(doubts, mixedIn)
			}
		}
		all.After = step.After
	}
	return all, doubts, nil
}

func (c *composer) notes() (notes []string) {
	for _, doubt := range slices.Sorted(maps.Keys(c.doubts)) {
		notes = append(notes, fmt.Sprintf(doubt, List(c.doubts[doubt])))
	}
	return notes
}

// changedSince names the files that are no longer as the run left them, if the workspace is on this machine.
func changedSince(workspace string, changes []filetree.Change) []string {
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return nil
	}
	defer root.Close()
	var names []string
	for _, c := range changes {
		var now sighting
		if info, err := root.Lstat(c.Path); err == nil && (info.Mode().IsRegular() || info.Mode().Type() == fs.ModeSymlink) {
			now.info = info
			now.data, _ = read(root, c.Path, info) // what cannot be read differs
		}
		if now.file() != c.After {
			names = append(names, c.Path)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Somebody else has changed %s since. That is left out.", List(names))}
}
