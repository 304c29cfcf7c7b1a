package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.com/baton/internal/gitrepo"
	"example.com/baton/pkg/handoff"
)

// Verify returns how dir differs from the evidence of s. It runs git only if the
// head has moved, and still reports the move if git fails.
func Verify(ctx context.Context, dir string, s handoff.State) []Drift {
	drift, since := verifyGit(ctx, dir, s)
	return append(drift, verifyFiles(dir, s, since)...)
}

func verifyFiles(dir string, s handoff.State, since history) (drift []Drift) {
	if len(s.Evidence.Files) == 0 {
		return nil
	}
	f := openFolder(dir)
	defer f.close()
	for _, recorded := range slices.Sorted(maps.Keys(s.Evidence.Files)) {
		name, ok := f.local(recorded)
		if !ok {
			continue
		}
		report := func(kind, detail string) { drift = append(drift, fileDrift(kind, name, detail, since, s.Decisions)) }
		was := s.Evidence.Files[recorded]
		switch now, err := f.hash(name); {
		case strings.EqualFold(now, was) && err == nil:
		case was == "":
			report(Created, "did not exist, and now does")
		case err != nil:
			if inner, ok := errors.AsType[*fs.PathError](err); ok {
				err = inner.Err
			}
			report(Changed, fmt.Sprintf("can no longer be read (%v)", err))
		case now == "":
			report(Missing, "is gone")
		default:
			report(Changed, "has changed")
		}
	}
	return drift
}

// A person may write a head in short. Nothing else may reach git's arguments.
var recordedHead = regexp.MustCompile(`^[0-9a-f]{4,64}$`)

// verifyGit also returns the commits since the recorded head.
func verifyGit(ctx context.Context, dir string, s handoff.State) (drift []Drift, since history) {
	wasBranch, wasHead := s.Evidence.Branch, strings.ToLower(s.Evidence.Head)
	if wasBranch == "" && wasHead == "" {
		return nil, nil
	}
	repo, _ := gitrepo.Of(dir)
	branch, head := repo.Head()
	if branch == "" && head == "" {
		return []Drift{{Kind: Head, Detail: "The handoff was made in a git repository, and no git head can be read here"}}, nil
	}
	if wasBranch != "" && branch != wasBranch {
		drift = append(drift, Drift{Kind: Branch, Detail: fmt.Sprintf("The git branch was %s and is now %s", wasBranch, cmp.Or(branch, "detached"))})
	}
	if head == wasHead || recordedHead.MatchString(wasHead) && strings.HasPrefix(head, wasHead) {
		return drift, nil
	}
	if wasHead == "" { // a branch with no commit yet, or a head that nobody wrote down
		return drift, nil
	}
	moved := Drift{Kind: Head, Detail: fmt.Sprintf("The git head moved from %s to %s", short(wasHead), cmp.Or(short(head), "a branch with no commits"))}
	if head == "" || !recordedHead.MatchString(wasHead) {
		return append(drift, moved), nil
	}
	since, err := repo.Log(ctx, wasHead+".."+head)
	dropped, droppedErr := repo.Log(ctx, head+".."+wasHead)
	if err = cmp.Or(err, droppedErr); err != nil {
		moved.Detail += fmt.Sprintf("; the commits in between cannot be listed (%v)", err)
		return append(drift, moved), nil
	}
	moved.Detail += ", with " + since.count() + " since"
	if len(dropped) > 0 {
		moved.Detail += "; this history lacks " + history(dropped).count() + " that the handoff had"
	}
	moved.Commits, moved.Decisions = since.lines(), naming(s.Decisions, slices.Concat(since, dropped).files()...)
	return append(drift, moved), since
}
