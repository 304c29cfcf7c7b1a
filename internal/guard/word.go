package guard

import (
	"path"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unknown stands in a word's text for a part that is known only at run time.
// No real argument can hold it.
const unknown = "\x00"

// maxBraces bounds the words that one pair of braces is expanded to.
const maxBraces = 64

// A word is one argument, as the program would get it.
type word struct {
	text string
	glob bool // it has an unquoted wildcard
}

func (w word) String() string { return strings.ReplaceAll(w.text, unknown, "$…") }

func (w word) known() bool { return !strings.Contains(w.text, unknown) }

var (
	wildcard  = regexp.MustCompile(`[*?]|\[.+\]`)
	extension = regexp.MustCompile(`\.(exe|com|cmd|bat)$`)
	stream    = regexp.MustCompile(`^/(dev/(stdin|fd/|tcp/|udp/)|proc/.*/fd/)`)
)

// program returns the name of the program that w runs, without folder, letter
// case or Windows extension. The folder may be unknown, as in $HOME/bin/tool.
func (w word) program() (name string, ok bool) {
	name = w.text[strings.LastIndexAny(w.text, `/\`)+1:]
	ok = !strings.Contains(name, unknown) && (!w.glob || !wildcard.MatchString(name))
	return extension.ReplaceAllString(strings.ToLower(name), ""), ok
}

// namesFile reports whether w is a file given by name, and not a stream.
func namesFile(w word) bool {
	_, ok := w.program()
	return ok && w.text != "-" && !stream.MatchString(path.Clean(w.text))
}

func readWords(args []*syntax.Word) []word {
	var words []word
	for _, arg := range args {
		braced := *arg // SplitBraces makes nodes that Walk does not know
		if !syntax.SplitBraces(&braced) {
			words = append(words, readWord(arg))
			continue
		}
		n := 0
		for w, err := range expand.BracesSeq(nil, &braced) {
			if n++; err != nil || n > maxBraces {
				words = append(words, word{text: unknown})
				break
			}
			words = append(words, readWord(w))
		}
	}
	return words
}

func readWord(source *syntax.Word) word {
	var w word
	if source != nil {
		w.add(source.Parts, "")
	}
	return w
}

func readHeredoc(r *syntax.Redirect) word {
	var w word
	switch delimiter := r.Word.Lit(); {
	case r.Hdoc == nil:
	case delimiter == "" || strings.Contains(delimiter, `\`): // quoted, so nothing expands
		w.text = r.Hdoc.Lit()
	default:
		w.add(r.Hdoc.Parts, "$`\\")
	}
	return w
}

// add appends parts to w. Inside quotes, escapable lists the characters that a
// backslash escapes; outside, it is empty.
func (w *word) add(parts []syntax.WordPart, escapable string) {
	bare := escapable == ""
	var b strings.Builder
	b.WriteString(w.text)
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.WriteString(unescape(part.Value, escapable))
			w.glob = w.glob || bare && strings.ContainsAny(part.Value, "*?[")
		case *syntax.SglQuoted:
			text := part.Value
			if part.Dollar {
				text, _, _ = expand.Format(nil, text, nil)
			}
			b.WriteString(text)
		case *syntax.DblQuoted:
			var inner word
			inner.add(part.Parts, "$`\\\"")
			b.WriteString(inner.text)
		default:
			b.WriteString(unknown)
		}
	}
	w.text = b.String()
}

func unescape(s, escapable string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (escapable == "" || strings.IndexByte(escapable, s[i+1]) >= 0) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String()
}
