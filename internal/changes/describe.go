package changes

import (
	"context"
	"fmt"
	"io"
	"strings"

	"example.com/baton/internal/filetree"
)

// Patch writes the whole set as git apply accepts it.
func (s Set) Patch(ctx context.Context, w io.Writer) error {
	for _, c := range s.Changes {
		if err := c.Patch(ctx, s.Blobs, w); err != nil {
			return err
		}
	}
	return nil
}

// File is the change to one file, for somebody to read.
type File struct {
	Path string `json:"path"`
	// Kind is "added", "changed" or "deleted".
	Kind string `json:"kind"`
	// Added and Removed count lines.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Binary is set for a file with a NUL byte, or over 8 MiB. It has no Patch.
	Binary bool   `json:"binary"`
	Patch  string `json:"patch"`
}

// Files describes each change.
func (s Set) Files(ctx context.Context) ([]File, error) {
	files := make([]File, len(s.Changes))
	for i, c := range s.Changes {
		var err error
		if files[i], err = describe(ctx, s.Blobs, c); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func describe(ctx context.Context, blobs filetree.Blobs, c filetree.Change) (File, error) {
	f := File{Path: c.Path, Kind: "changed"}
	if !c.Before.Exists() {
		f.Kind = "added"
	} else if !c.After.Exists() {
		f.Kind = "deleted"
	}
	patch, isText, err := c.TextPatch(ctx, blobs)
	f.Patch, f.Binary = patch, !isText
	inHunk := false
	for line := range strings.Lines(patch) {
		switch {
		case line[0] == '@' || line[0] == 'd': // "@@", and "diff" where a file becomes a link
			inHunk = line[0] == '@'
		case inHunk && line[0] == '+':
			f.Added++
		case inHunk && line[0] == '-':
			f.Removed++
		}
	}
	return f, err
}

// String returns a line such as "changed a.go (+2 -1)".
func (f File) String() string {
	if f.Binary {
		return fmt.Sprintf("%s %s (binary)", f.Kind, f.Path)
	}
	return fmt.Sprintf("%s %s (+%d -%d)", f.Kind, f.Path, f.Added, f.Removed)
}

// List names a few things in a sentence, and counts the rest.
func List(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
