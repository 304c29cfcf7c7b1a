package workspace

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"example.com/baton/internal/gitrepo"
	"example.com/baton/internal/textfile"
)

// instructionNames are the files of rules that a folder may have. The first that it has counts.
var instructionNames = []string{"AGENTS.md", "CLAUDE.md"}

// maxInstructions is the size of the largest file of rules that is read.
const maxInstructions = 1 << 20

// FindInstructions returns the files of rules that hold for dir and for the paths that the texts
// mention, the most general first. Their paths are relative to dir, which may lie below the top of its repository.
func FindInstructions(dir string, mentions []string) []string {
	top, inner := openTop(dir)
	defer top.close()
	work := openFolder(dir)
	defer work.close()
	var folders []string
	for _, mentioned := range append([]string{"."}, work.mentionedIn(mentions)...) {
		for at := path.Join(inner, mentioned); !slices.Contains(folders, at); at = path.Dir(at) {
			folders = append(folders, at)
		}
	}
	depth := func(folder string) int { return strings.Count(path.Join(folder, "file"), "/") }
	slices.SortFunc(folders, func(a, b string) int { return cmp.Or(cmp.Compare(depth(a), depth(b)), cmp.Compare(a, b)) })
	var found []string
	for _, at := range folders {
		if name := top.instructionsIn(at); name != "" {
			relative, _ := filepath.Rel(inner, name) // both are below top
			found = append(found, filepath.ToSlash(relative))
		}
	}
	return found
}

// ReadInstructions returns the text of a file of rules, which must lie in dir or in its repository.
func ReadInstructions(dir, name string) (string, error) {
	top, inner := openTop(dir)
	defer top.close()
	file, err := top.open(path.Join(inner, name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxInstructions+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxInstructions {
		return "", fmt.Errorf("it is larger than %d MiB", maxInstructions>>20)
	}
	return textfile.Decode(data)
}

// openTop opens the top of dir's repository, or else dir itself, and returns the path of dir within it.
func openTop(dir string) (top folder, inner string) {
	repo, ok := gitrepo.Of(dir)
	if !ok {
		return openFolder(dir), "."
	}
	return openFolder(repo.Root), repo.Inner()
}

// instructionsIn returns a folder's file of rules, in any letter case, or "". An empty file does not count.
func (f folder) instructionsIn(dir string) string {
	candidates := f.candidatesIn(dir)
	for _, wanted := range instructionNames {
		for _, candidate := range candidates {
			if !strings.EqualFold(candidate, wanted) {
				continue
			}
			name := path.Join(dir, candidate)
			if info, err := f.stat(name); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				return name
			}
		}
	}
	return ""
}

// mentionedIn returns the paths that texts may name: each whole text, and each of its words, if its first part exists.
// A word that only happens to name a folder costs no more than that folder's rules.
func (f folder) mentionedIn(texts []string) []string {
	const mostWords, longest = 1000, 1024
	separates := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`,:;&|<>()[]=", r) }
	var paths []string
	for _, text := range texts {
		words := strings.FieldsFunc(text[:min(len(text), mostWords*10)], separates)
		for _, word := range unique(append(words, text)) {
			name, ok := f.local(strings.TrimRight(word, "."))
			if !ok || len(name) > longest {
				continue
			}
			first, _, _ := strings.Cut(name, "/")
			if _, err := f.stat(first); err == nil {
				paths = append(paths, name)
			}
		}
	}
	return unique(paths)
}
