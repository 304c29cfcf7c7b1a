package filetree

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

const ignoreFile = ".gitignore"

// A rule is one line of an ignore file.
type rule struct {
	pattern  *regexp.Regexp
	dir      string // of the ignore file: empty, or ending in a slash
	anchored bool   // matches the path below dir, not just the last name
	dirOnly  bool
	negated  bool
}

// rules are the lines in force in one directory, outermost first.
type rules []rule

// ignores lets the last matching rule decide, as git does.
func (rs rules) ignores(name string, isDir bool) bool {
	for _, r := range slices.Backward(rs) {
		subject := path.Base(name)
		if r.anchored {
			subject = strings.TrimPrefix(name, r.dir)
		}
		if (isDir || !r.dirOnly) && r.pattern.MatchString(subject) {
			return !r.negated
		}
	}
	return false
}

// with adds the ignore file of a directory.
func (rs rules) with(dir string, file []byte) rules {
	rs = slices.Clip(rs)
	for line := range strings.Lines(strings.TrimPrefix(string(file), "\uFEFF")) {
		line = strings.TrimRight(line, "\r\n")
		for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
			line = line[:len(line)-1]
		}
		if line == "" || line[0] == '#' {
			continue
		}
		r := rule{dir: dir}
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.dirOnly = strings.CutSuffix(line, "/")
		r.anchored = strings.Contains(line, "/")
		// To git, too, a malformed pattern matches nothing.
		if pattern, err := regexp.Compile(globToRegexp(strings.TrimPrefix(line, "/"))); err == nil {
			r.pattern = pattern
			rs = append(rs, r)
		}
	}
	return rs
}

var globToken = regexp.MustCompile(`(?s)\\.|\*+|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|.`)

func globToRegexp(glob string) string {
	var out strings.Builder
	tokens := globToken.FindAllString(glob, -1)
	for i := 0; i < len(tokens); i++ {
		token := tokens[i]
		anyDepth := strings.HasPrefix(token, "**") && (i == 0 || tokens[i-1] == "/")
		switch {
		case anyDepth && i+1 == len(tokens):
			out.WriteString(".+")
		case anyDepth && tokens[i+1] == "/":
			out.WriteString("(?:.*/)?")
			i++
		case token[0] == '*':
			out.WriteString("[^/]*")
		case token == "?":
			out.WriteString("[^/]")
		case token == "[" || token == `\`:
			return token // left open, so it does not compile either
		case strings.HasPrefix(token, "[!"):
			out.WriteString("[^" + token[2:])
		case token[0] == '[':
			out.WriteString(token)
		default:
			out.WriteString(regexp.QuoteMeta(strings.TrimPrefix(token, `\`)))
		}
	}
	return "(?s)^" + out.String() + "$"
}
