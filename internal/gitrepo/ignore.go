package gitrepo

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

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
		line = trimSpaces(line)
		if line == "" || line[0] == '#' {
			continue
		}
		r := rule{dir: dir}
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.dirOnly = strings.CutSuffix(line, "/")
		r.anchored = strings.Contains(line, "/")
		r.pattern = compileGlob(strings.TrimPrefix(line, "/"))
		if r.pattern != nil {
			rs = append(rs, r)
		}
	}
	return rs
}

// trimSpaces removes trailing spaces, but for one that a backslash escapes.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

var globToken = regexp.MustCompile(`(?s)\\.|\*+|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|.`)

// compileGlob returns nil for a malformed pattern, which to git matches nothing.
func compileGlob(glob string) *regexp.Regexp {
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
		case slices.Contains([]string{`\`, "[", "[]", "[!]", "[^]"}, token): // left open
			return nil
		case token[0] == '[':
			out.WriteString(bracketToRegexp(token[1 : len(token)-1]))
		default:
			out.WriteString(regexp.QuoteMeta(strings.TrimPrefix(token, `\`)))
		}
	}
	pattern, _ := regexp.Compile("(?s)^" + out.String() + "$")
	return pattern
}

// bracketItem matches a named class, or else a character and perhaps the end of its range.
var bracketItem = regexp.MustCompile(`(?s)\[:\w+:\]|\\?(.)(?:-\\?(.))?`)

// bracketToRegexp translates what stands between [ and ].
func bracketToRegexp(items string) string {
	class := "["
	if items[0] == '!' || items[0] == '^' {
		class, items = "[^/", items[1:]
	}
	return class + bracketItem.ReplaceAllStringFunc(items, func(item string) string {
		ends := bracketItem.FindStringSubmatch(item)
		if ends[1] == "" {
			return item
		}
		// A range that runs backwards holds only its first character.
		return fmt.Sprintf(`\x{%x}-\x{%x}`, []rune(ends[1])[0], []rune(max(ends[1], ends[2]))[0])
	}) + "]"
}
