package filetree

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/baton/internal/linediff"
)

const contextLines = 3

// Diff writes the change from one tree to another as a patch that git apply
// accepts. Like git, it keeps only the executable bit of a mode, and leaves out
// empty directories.
func Diff(ctx context.Context, blobs Blobs, from, to string, w io.Writer) error {
	list, err := Compare(ctx, blobs, from, to)
	if err != nil {
		return err
	}
	for _, c := range list {
		if err := c.Patch(ctx, blobs, w); err != nil {
			return err
		}
	}
	return nil
}

// Patch writes one change in the form that git apply accepts.
func (c Change) Patch(ctx context.Context, blobs Blobs, w io.Writer) error {
	return patch{blobs: blobs, out: bufio.NewWriter(w)}.change(ctx, c)
}

var errBinary = errors.New("not text")

// TextPatch returns what [Change.Patch] writes, unless that would be a binary patch.
func (c Change) TextPatch(ctx context.Context, blobs Blobs) (text string, isText bool, err error) {
	var out strings.Builder
	err = patch{blobs: blobs, out: bufio.NewWriter(&out), textOnly: true}.change(ctx, c)
	if errors.Is(err, errBinary) {
		return "", false, nil
	}
	return out.String(), true, err
}

// A patch is being written. Its buffer keeps a write error until it is flushed.
type patch struct {
	blobs    Blobs
	out      *bufio.Writer
	textOnly bool
}

func (p patch) change(ctx context.Context, c Change) error {
	a, b := c.Before.entry(), c.After.entry()
	if a != absent && b != absent && a.Kind != b.Kind { // git's way to turn a file into a link
		if err := p.file(ctx, c.Path, a, absent); err != nil {
			return pathError("compare", c.Path, err)
		}
		a = absent
	}
	if err := p.file(ctx, c.Path, a, b); err != nil {
		return pathError("compare", c.Path, err)
	}
	return p.out.Flush()
}

func (p patch) printf(format string, args ...any) { fmt.Fprintf(p.out, format, args...) }

func (p patch) file(ctx context.Context, name string, a, b entry) error {
	sameContent := a.Hash == b.Hash && a.Target == b.Target
	if sameContent && gitMode(a) == gitMode(b) {
		return nil
	}
	oldName, newName := quote("a/"+name), quote("b/"+name)
	p.printf("diff --git %s %s\n", oldName, newName)
	if strings.Contains(name, " ") { // the tab tells where such a name ends
		oldName, newName = oldName+"\t", newName+"\t"
	}
	keptMode := ""
	switch {
	case a == absent:
		p.printf("new file mode %s\n", gitMode(b))
		oldName = "/dev/null"
	case b == absent:
		p.printf("deleted file mode %s\n", gitMode(a))
		newName = "/dev/null"
	case gitMode(a) != gitMode(b):
		p.printf("old mode %s\nnew mode %s\n", gitMode(a), gitMode(b))
	default:
		keptMode = " " + gitMode(a)
	}
	if sameContent {
		return nil
	}
	text, err := texts(ctx, p.blobs, a, b)
	if err != nil {
		return err
	}
	if text == nil && p.textOnly {
		return errBinary
	}
	if text == nil {
		return p.binary(ctx, a, b, keptMode)
	}
	p.printf("index %s..%s%s\n", textID(a, text[0]), textID(b, text[1]), keptMode)
	if text[0] != text[1] {
		p.printf("--- %s\n+++ %s\n", oldName, newName)
		p.hunks(splitLines(text[0]), splitLines(text[1]))
	}
	return nil
}

func (p patch) hunks(before, after []string) {
	shift := 0 // lines gained so far
	for rest := linediff.Edits(before, after); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Start-rest[n-1].End <= 2*contextLines {
			n++
		}
		start, end := max(rest[0].Start-contextLines, 0), min(rest[n-1].End+contextLines, len(before))
		gain := 0
		for _, e := range rest[:n] {
			gain += len(e.Lines) - (e.End - e.Start)
		}
		p.printf("@@ -%s +%s @@\n", span(start, end-start), span(start+shift, end-start+gain))
		for _, e := range rest[:n] {
			p.lines(' ', before[start:e.Start])
			p.lines('-', before[e.Start:e.End])
			p.lines('+', e.Lines)
			start = e.End
		}
		p.lines(' ', before[start:end])
		rest, shift = rest[n:], shift+gain
	}
}

func (p patch) lines(mark byte, lines []string) {
	for _, line := range lines {
		p.printf("%c%s", mark, line)
		if !strings.HasSuffix(line, "\n") {
			p.printf("\n\\ No newline at end of file\n")
		}
	}
}

// span counts lines from 1. An empty span is named by the line before it.
func span(start, count int) string {
	return fmt.Sprintf("%d,%d", start+min(count, 1), count)
}

func gitMode(e entry) string {
	switch {
	case e == absent:
		return ""
	case e.Kind == kindLink:
		return "120000"
	case e.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// quote writes an unusual name as a C string, as git does.
func quote(name string) string {
	var out strings.Builder
	for _, c := range []byte(name) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			fmt.Fprintf(&out, `\%03o`, c)
		} else {
			out.WriteByte(c)
		}
	}
	if out.Len() == len(name) {
		return name
	}
	return `"` + out.String() + `"`
}
