package gitrepo

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/baton/pkg/events"
)

// BaseOf describes the repository that a folder is part of. It is zero if there is none, or that ignores the folder.
func BaseOf(ctx context.Context, dir string) events.Base {
	r, ok := Of(dir)
	if !ok || FilterAbove(dir).indexed == nil {
		return events.Base{}
	}
	base := events.Base{Repository: filepath.Clean(r.commonDir)}
	if base.Branch, base.Commit = r.Head(); base.Branch == "" && base.Commit == "" { // only git reads the reftable format
		branch, _ := r.git(ctx, "branch", "--show-current")
		commit, _ := r.git(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
		base.Branch, base.Commit = strings.TrimSpace(branch), strings.TrimSpace(commit)
	}
	base.Ignore = fromTop("", readWhole(filepath.Join(r.commonDir, "info", "exclude")))
	if r.Dir != r.Root {
		base.Dir = r.Inner()
		above := ""
		for name := range strings.SplitSeq(base.Dir, "/") {
			base.Ignore += fromTop(above, ReadIgnoreFile(filepath.Join(r.Root, above)))
			above += name + "/"
		}
	}
	return base
}

var globSign = regexp.MustCompile(`[\\*?\[]`)

// fromTop rewrites the ignore file of dir, which is empty or ends in a slash, so that
// it means the same below dir when it is read at the top.
func fromTop(dir string, file []byte) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(string(file), "\uFEFF")) {
		line = trimSpaces(strings.TrimRight(line, "\r\n"))
		if line == "" || line[0] == '#' {
			continue
		}
		pattern, negated := strings.CutPrefix(line, "!")
		if strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
			pattern = "/" + globSign.ReplaceAllString(dir, `\$0`) + strings.TrimPrefix(pattern, "/")
		}
		if negated {
			out.WriteString("!")
		}
		out.WriteString(pattern + "\n")
	}
	return out.String()
}

// CheckBase refuses a base that is not safe to act on. One from the bus may have been written by anybody.
func CheckBase(base events.Base) error {
	isGit := func(name string) bool { return strings.EqualFold(name, ".git") }
	switch {
	case base.Commit != "" && !commitID.MatchString(base.Commit):
		return fmt.Errorf("%.80q is not a commit's id", base.Commit)
	case base.Dir != "" && (!fs.ValidPath(base.Dir) || !filepath.IsLocal(base.Dir) || slices.ContainsFunc(strings.Split(base.Dir, "/"), isGit)):
		return fmt.Errorf("%.80q is not a folder of a work tree", base.Dir)
	}
	return nil
}
