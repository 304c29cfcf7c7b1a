package gitrepo

import (
	"bufio"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	maxRefDepth = 5 // as deep as git follows symbolic refs
	// reftableStub is what HEAD names in the reftable format, which only git can read.
	reftableStub = "refs/heads/.invalid"
)

var commitID = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)

// Head returns the branch, unless detached, and the commit, if there is one yet. The zero Repository has neither.
func (r Repository) Head() (branch, commit string) {
	if r.gitDir == "" {
		return "", ""
	}
	value := readSmall(filepath.Join(r.gitDir, "HEAD"))
	for range maxRefDepth {
		ref, symbolic := strings.CutPrefix(value, "ref: ")
		if !symbolic || !strings.HasPrefix(ref, "refs/") || strings.Contains(ref, "..") || ref == reftableStub {
			break
		}
		branch = strings.TrimPrefix(ref, "refs/heads/")
		value = readSmall(filepath.Join(r.commonDir, ref))
		if value == "" {
			value = r.packedRef(ref)
		}
	}
	return branch, commitID.FindString(value)
}

func (r Repository) packedRef(ref string) string {
	file, ok := openRegular(filepath.Join(r.commonDir, "packed-refs"))
	if !ok {
		return ""
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if commit, name, _ := strings.Cut(lines.Text(), " "); name == ref {
			return commit
		}
	}
	return ""
}
