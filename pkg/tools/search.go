package tools

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.com/baton/pkg/tools/internal/jail"
)

const (
	maxMatches = 1000
	maxExcerpt = 300 // bytes of one line
)

// unsearched folders are entered only when the call's path names them.
var unsearched = []string{".git", ".hg", ".svn", "node_modules", ".venv", "__pycache__"}

type searchArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty"`
}

func searchFiles(ctx context.Context, env Env, in searchArgs) (Result, error) {
	pattern, err := regexp.Compile(in.Pattern)
	if err != nil {
		return Result{}, argumentError{fmt.Errorf("pattern: %w", err)}
	}
	j, name, err := env.open(in.Path)
	if err != nil {
		return Result{}, err
	}
	defer j.Close()
	info, err := j.Stat(name)
	if err != nil {
		return Result{}, err
	}
	s := search{jail: j, pattern: pattern}
	s.visit(ctx, name, info.IsDir())
	return Result{Text: s.String()}, ctx.Err()
}

type search struct {
	jail    *jail.Jail
	pattern *regexp.Regexp
	matches []string
	skipped int // unreadable or too large
}

// visit does not follow links: what they may lead to is visited by its own name.
func (s *search) visit(ctx context.Context, name string, folder bool) {
	if ctx.Err() != nil || len(s.matches) > maxMatches {
		return
	}
	if !folder {
		s.scan(name)
		return
	}
	entries, err := s.jail.List(name)
	if err != nil {
		s.skipped++
	}
	for _, e := range entries {
		if e.Type().IsRegular() || e.IsDir() && !slices.Contains(unsearched, e.Name()) {
			s.visit(ctx, path.Join(name, e.Name()), e.IsDir())
		}
	}
}

func (s *search) scan(name string) {
	data, err := load(s.jail, name)
	if err != nil {
		s.skipped++
		return
	}
	text, ok := asText(data)
	if !ok {
		return
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSuffix(line, "\n")
		if at := s.pattern.FindStringIndex(line); at != nil {
			s.matches = append(s.matches, fmt.Sprintf("%s:%d:%s", name, number, excerpt(line, at[0])))
			if len(s.matches) > maxMatches {
				return
			}
		}
	}
}

// excerpt cuts a long line down to the part around the byte at.
func excerpt(line string, at int) string {
	if len(line) <= maxExcerpt {
		return line
	}
	start := max(0, at-maxExcerpt/3)
	return "..." + strings.ToValidUTF8(line[start:min(len(line), start+maxExcerpt)], "") + "..."
}

func (s *search) String() string {
	text := strings.Join(s.matches[:min(len(s.matches), maxMatches)], "\n")
	if len(s.matches) == 0 {
		text = "(no matches)"
	} else if len(s.matches) > maxMatches {
		text += fmt.Sprintf("\n[stopped at %d matches; narrow the pattern or the path]", maxMatches)
	}
	if s.skipped > 0 {
		text += fmt.Sprintf("\n[%d unreadable or too large to search]", s.skipped)
	}
	return text
}
