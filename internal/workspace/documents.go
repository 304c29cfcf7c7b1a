package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/textfile"
	"example.com/baton/pkg/handoff"
)

const (
	planFile = "PLAN.md"
	plansDir = ".claude/plans"
)

var errEmpty = errors.New("the file is empty")

// find looks for a file at the top of the folder, in any letter case.
func (f folder) find(name string) (string, bool) {
	entries, _ := fs.ReadDir(f.root.FS(), ".") // in order, so capitals come first
	for _, e := range entries {
		if strings.EqualFold(e.Name(), name) && !e.IsDir() {
			return e.Name(), true
		}
	}
	return "", false
}

func (f folder) modified(name string) time.Time {
	info, err := f.stat(name)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// parseFile reads a document of a size that a handoff can hold.
func parseFile[T any](open func(string) (*os.File, error), name string, parse func([]byte) (T, error)) (parsed T, err error) {
	file, err := open(name)
	if err != nil {
		return parsed, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, handoff.MaxSize+1))
	if err != nil {
		return parsed, err
	}
	if len(data) > handoff.MaxSize {
		return parsed, fmt.Errorf("the file is larger than %d MiB", handoff.MaxSize>>20)
	}
	if text, err := textfile.Decode(data); err == nil && strings.TrimSpace(text) == "" {
		return parsed, errEmpty
	}
	return parse(data)
}

func (f folder) readHandoff(name string, sort handoff.Sorter) (handoff.Document, error) {
	return parseFile(f.open, name, func(data []byte) (handoff.Document, error) { return handoff.ParseSorted(data, sort) })
}

func (f folder) readPlan(name string) (handoff.Plan, error) {
	return parseFile(f.open, name, handoff.ParsePlan)
}

// givenPlan reads a plan that the user named, which may lie anywhere. A relative
// path is tried from the current directory, then from the workspace.
func (f folder) givenPlan(name string) (_ string, plan handoff.Plan, text string, err error) {
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(f.dir, name)
		}
	}
	text, err = parseFile(os.Open, name, textfile.Decode)
	if err == nil {
		plan, err = handoff.ParsePlan([]byte(text))
	}
	if _, named := errors.AsType[*fs.PathError](err); named {
		return "", plan, "", fmt.Errorf("read the plan: %w", err)
	} else if err != nil {
		return "", plan, "", fmt.Errorf("plan %s: %w", name, err)
	}
	if abs, err := filepath.Abs(name); err == nil {
		name = abs
	}
	if inside, ok := f.local(name); ok {
		name = inside
	}
	return name, plan, text, nil
}

// findPlan takes the newest plan in .claude/plans, else PLAN.md. One with steps
// comes before one in prose.
func (r *recoverer) findPlan() (string, handoff.Plan, bool) {
	var names []string
	entries, _ := fs.ReadDir(r.root.FS(), plansDir) // most workspaces have none
	for _, e := range slices.Backward(entries) {    // on a tie, names that start with a date sort newest first
		if strings.EqualFold(path.Ext(e.Name()), ".md") {
			names = append(names, path.Join(plansDir, e.Name()))
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return r.lastWritten(b).Compare(r.lastWritten(a)) })
	if name, ok := r.find(planFile); ok {
		names = append(names, name)
	}
	var best string
	var plan handoff.Plan
	var readable []string
	for _, name := range names {
		candidate, err := r.readPlan(name)
		if err != nil {
			r.remark("Passed over the plan %s: %v", name, err)
			continue
		}
		readable = append(readable, name)
		if best == "" || len(plan.Steps) == 0 && len(candidate.Steps) > 0 {
			best, plan = name, candidate
		}
	}
	if others := slices.DeleteFunc(readable, func(name string) bool { return name == best }); len(others) > 0 {
		r.remark("Choose another plan with --plan: %s", strings.Join(atMost(5, others), ", "))
	}
	return best, plan, best != ""
}

// lastWritten prefers a file's last commit to its own time, which a checkout resets.
func (r *recoverer) lastWritten(name string) time.Time {
	if commits := r.history.touching(name); len(commits) > 0 && !slices.Contains(r.dirty, name) {
		return commits[0].Time
	}
	return r.modified(name)
}
