// Package setup adds Baton's MCP server and hooks to the settings that a repository has for coding assistants, and takes them out again.
//
// It changes nothing else in a file: order, layout, comments and line ends stay as they are.
package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/baton/internal/assistant"
	"example.com/baton/internal/pickup"
)

// Change is what is to become of one file. A file that is absent has no text.
type Change struct {
	Path   string `json:"path"` // from the top of the repository
	Before string `json:"-"`
	After  string `json:"-"`

	target string // with links followed
}

// part is Baton's part of one file.
type part struct {
	path        string
	add, remove func(text string) (string, error)
}

// Plan returns the changes that set an assistant up in a repository, or that undo this. It writes nothing.
// The repository's path must have no links in it.
func Plan(root string, a assistant.Assistant, remove bool) (changes []Change, err error) {
	for _, p := range partsOf(root, a) {
		edit := p.add
		if remove {
			edit = p.remove
		}
		c, err := plan(root, p.path, edit)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.path, err)
		}
		if c.After != c.Before {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

func plan(root, path string, edit func(string) (string, error)) (Change, error) {
	inside := pickup.Within(root, root, path)
	if inside == "" {
		return Change{}, errors.New("a link leads out of the repository, to settings that are not its own")
	}
	c := Change{Path: path, target: filepath.Join(root, inside)}
	data, err := os.ReadFile(c.target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c, err
	}
	c.Before = string(data)
	text, marked := strings.CutPrefix(c.Before, "\ufeff")
	plain := strings.ReplaceAll(text, "\r\n", "\n")
	c.After, err = edit(plain)
	if c.After == plain {
		c.After = c.Before
		return c, err
	}
	if plain != text {
		c.After = strings.ReplaceAll(c.After, "\n", "\r\n")
	}
	if marked && c.After != "" {
		c.After = "\ufeff" + c.After
	}
	return c, err
}

// Apply replaces the file in one step, or removes it with the folders that this leaves empty.
func (c Change) Apply() error {
	if c.After == "" {
		err := os.Remove(c.target)
		for dir, n := filepath.Dir(c.target), strings.Count(c.Path, "/"); n > 0 && os.Remove(dir) == nil; n-- {
			dir = filepath.Dir(dir)
		}
		return err
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(c.target); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(c.target), 0o755); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(c.target), ".baton-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(c.After)
	if err := errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), c.target)
}

// InUse reports whether an assistant is installed, or has settings in the repository.
func InUse(root string, a assistant.Assistant) bool {
	_, missing := a.Find()
	return missing == nil || exists(root, "."+a.Name)
}

func exists(root, name string) bool {
	_, err := os.Stat(filepath.Join(root, name))
	return err == nil
}
