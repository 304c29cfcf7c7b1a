package kvstate

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxPatternLength = 1024
	maxAlternatives  = 64
	maxExpansion     = 4096 // bytes over all alternatives; Overlap takes its square in time
	anyDepth         = "**"
)

// CleanPattern checks a pattern and returns its usual spelling.
//
// A pattern is a path relative to the workspace, in which * and ? match within
// a name, ** matches any depth of folders, [a-z] matches one character and
// {a,b} either text. A backslash before a bracket or brace makes that literal;
// any other backslash separates folders. A pattern that matches a folder covers
// all below it, so "src", "src/" and "src/**" mean the same.
func CleanPattern(p string) (string, error) {
	clean, _, err := parsePattern(p)
	return clean, err
}

// Match reports whether pattern covers path, which is relative and uses
// slashes. A malformed pattern covers nothing. Letter case is ignored on macOS
// and Windows, as their file systems ignore it.
//
// Deprecated: Only Baton's runtime needs this.
func Match(pattern, path string) bool {
	_, globs, _ := parsePattern(pattern)
	names := splitPath(path)
	return slices.ContainsFunc(globs, func(g glob) bool { return g.matches(names) })
}

// A glob is one alternative of a pattern: free of braces, and split at slashes.
type glob []string

// matches reports whether g matches names or one of the folders above.
func (g glob) matches(names []string) bool {
	// ends[n] says that the segments so far can match the first n names.
	ends := make([]bool, len(names)+1)
	ends[0] = true
	for _, segment := range g {
		if segment == anyDepth {
			for n := range names {
				ends[n+1] = ends[n+1] || ends[n]
			}
			continue
		}
		for n, name := range slices.Backward(names) {
			ends[n+1] = ends[n] && doublestar.MatchUnvalidated(segment, name)
		}
		ends[0] = false
	}
	return slices.Contains(ends, true)
}

func splitPath(p string) []string {
	return strings.FieldsFunc(foldCase(path.Clean("/"+p)), func(r rune) bool { return r == '/' })
}

func foldCase(text string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(text)
	}
	return text
}

var (
	backslash = regexp.MustCompile(`\\[\[\]{}]?`)
	absolute  = regexp.MustCompile(`^(/|~/|[A-Za-z]:/)`)
	stars     = regexp.MustCompile(`\*+`)
)

func parsePattern(p string) (clean string, globs []glob, err error) {
	clean = backslash.ReplaceAllStringFunc(strings.TrimSpace(p), func(found string) string {
		if found == `\` {
			return "/"
		}
		return found
	})
	globs, err = expand(clean)
	if err != nil {
		return "", nil, fmt.Errorf("pattern %.80q: %w", p, err)
	}
	clean = path.Clean(clean)
	if clean == "." {
		clean = anyDepth
	}
	return clean, globs, nil
}

func expand(pattern string) ([]glob, error) {
	switch {
	case pattern == "":
		return nil, errors.New("it is blank")
	case len(pattern) > maxPatternLength:
		return nil, fmt.Errorf("it is longer than %d bytes", maxPatternLength)
	case !utf8.ValidString(pattern):
		return nil, errors.New("it is not UTF-8")
	case !doublestar.ValidatePattern(pattern):
		return nil, errBrackets
	}
	var globs []glob
	for pending := []string{foldCase(pattern)}; len(pending) > 0; {
		next := pending[0]
		pending = pending[1:]
		if alternatives := openBraces(next); alternatives != nil {
			pending = append(pending, alternatives...)
			if count := len(globs) + len(pending); count > maxAlternatives || count*len(alternatives[0]) > maxExpansion {
				return nil, errors.New("its braces give too many alternatives")
			}
			continue
		}
		g, err := splitGlob(next)
		if err != nil {
			return nil, err
		}
		globs = append(globs, g)
	}
	return globs, nil
}

var errBrackets = errors.New(`a bracket or brace is not closed (write \[ or \{ for the character itself)`)

// openBraces returns a pattern for each choice in the first braces, or nil.
func openBraces(pattern string) []string {
	var cuts []int // the opening brace, its commas, and the closing brace
	depth, inClass := 0, false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{':
			depth++
			if depth == 1 {
				cuts = append(cuts, i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			cuts = append(cuts, i)
			var opened []string
			for n := 1; n < len(cuts); n++ {
				opened = append(opened, pattern[:cuts[0]]+pattern[cuts[n-1]+1:cuts[n]]+pattern[i+1:])
			}
			return opened
		}
	}
	return nil
}

func splitGlob(pattern string) (glob, error) {
	if absolute.MatchString(pattern) {
		return nil, errors.New("it must be relative to the workspace")
	}
	var g glob
	for segment := range strings.SplitSeq(pattern, "/") {
		switch {
		case segment == "" || segment == ".":
		case segment == "..":
			return nil, errors.New(`it must stay inside the workspace, without ".."`)
		case segment == anyDepth:
			g = append(g, segment)
		case !doublestar.ValidatePattern(segment):
			return nil, errBrackets
		default:
			g = append(g, stars.ReplaceAllString(segment, "*"))
		}
	}
	for len(g) > 0 && g[len(g)-1] == anyDepth {
		g = g[:len(g)-1] // a folder covers all below it anyway
	}
	return g, nil
}
