package tools

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"example.com/baton/internal/textfile"
	"example.com/baton/pkg/tools/internal/jail"
)

// open opens the workspace and resolves name in it. The caller closes the jail.
func (e Env) open(name string) (*jail.Jail, string, error) {
	j, err := jail.Open(e.Dir, e.Hidden)
	if err != nil {
		return nil, "", err
	}
	if name, err = j.Resolve(name); err != nil {
		j.Close()
		return nil, "", err
	}
	return j, name, nil
}

func load(j *jail.Jail, name string) ([]byte, error) {
	f, err := j.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err == nil && info.Size() > MaxOutput {
		return nil, fmt.Errorf("%s is larger than %d MiB; use a command on it", name, MaxOutput>>20)
	}
	return io.ReadAll(f)
}

// asText decodes a file. A stray byte from an old encoding does not spoil it.
func asText(data []byte) (text string, ok bool) {
	text, err := textfile.Decode(data)
	if err != nil {
		text = strings.ReplaceAll(strings.ToValidUTF8(string(data), "\uFFFD"), "\r\n", "\n")
	}
	return text, !strings.ContainsRune(text, 0)
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"number of lines"`
}

func readFile(_ context.Context, env Env, in readArgs) (Result, error) {
	if in.Offset < 0 || in.Limit < 0 {
		return Result{}, argumentError{errors.New("offset and limit must not be negative")}
	}
	j, name, err := env.open(in.Path)
	if err != nil {
		return Result{}, err
	}
	defer j.Close()
	data, err := load(j, name)
	if err != nil {
		return Result{}, err
	}
	text, ok := asText(data)
	if !ok {
		return Result{}, fmt.Errorf("%s is a binary file of %d bytes", name, len(data))
	}
	if in.Offset > 1 || in.Limit > 0 {
		if text, err = page(text, max(in.Offset, 1), in.Limit); err != nil {
			return Result{}, err
		}
	}
	return Result{Text: text, Effects: Effects{Seen: map[string]string{name: hash(data)}}}, nil
}

// page returns limit lines of text from line first, and says so if more follow.
func page(text string, first, limit int) (string, error) {
	var b strings.Builder
	total, last := 0, 0
	for line := range strings.Lines(text) {
		if total++; total >= first && (limit == 0 || total-first < limit) {
			b.WriteString(line)
			last = total
		}
	}
	if first > max(total, 1) {
		return "", fmt.Errorf("offset %d is past the last line, %d", first, total)
	}
	if last < total {
		fmt.Fprintf(&b, "[lines %d-%d of %d; go on with offset %d]", first, last, total, last+1)
	}
	return b.String(), nil
}

type listArgs struct {
	Path string `json:"path,omitempty"`
}

// listFiles marks folders with a slash in the text, but not in the value.
func listFiles(_ context.Context, env Env, in listArgs) (Result, error) {
	j, name, err := env.open(in.Path)
	if err != nil {
		return Result{}, err
	}
	defer j.Close()
	entries, err := j.List(name)
	if err != nil {
		return Result{}, err
	}
	paths, lines := make([]string, len(entries)), make([]string, len(entries))
	for i, e := range entries {
		paths[i] = path.Join(name, e.Name())
		if lines[i] = paths[i]; e.IsDir() {
			lines[i] += "/"
		}
	}
	result, err := resultOf(paths)
	if result.Text = strings.Join(lines, "\n"); len(lines) == 0 {
		result.Text = "(empty folder)"
	}
	return result, err
}

type existsArgs struct {
	Path string `json:"path"`
}

func fileExists(_ context.Context, env Env, in existsArgs) (Result, error) {
	j, name, err := env.open(in.Path)
	if errors.Is(err, syscall.ENOTDIR) {
		return resultOf(false)
	}
	if err != nil {
		return Result{}, err
	}
	defer j.Close()
	if _, err = j.Stat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Result{}, err
	}
	return resultOf(err == nil)
}
