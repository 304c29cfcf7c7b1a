package workspace

import (
	"slices"
	"strings"

	"example.com/baton/internal/gitrepo"
	"example.com/baton/pkg/handoff"
)

// Observe returns the evidence of s with the git branch and head, and the hashes
// of its important and written files, as they are in dir now. It starts no
// process, and leaves out what is not a readable file inside dir.
func Observe(dir string, s handoff.State) handoff.Evidence {
	e := s.Evidence
	repo, _ := gitrepo.Of(dir)
	e.Branch, e.Head = repo.Head()
	e.Files = nil
	if len(s.ImportantFiles)+len(e.Written) == 0 {
		return e
	}
	f := openFolder(dir)
	defer f.close()
	names := slices.DeleteFunc(f.important(s.ImportantFiles), func(name string) bool { return strings.Contains(name, "*") })
	for _, written := range e.Written {
		if name, ok := f.local(written); ok {
			names = append(names, name)
		}
	}
	for _, name := range unique(names) {
		if hash, err := f.hash(name); err == nil {
			if e.Files == nil {
				e.Files = map[string]string{}
			}
			e.Files[name] = hash
		}
	}
	return e
}
