package guard

import (
	"errors"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// Listed reports whether a line runs nothing but commands that match one of the patterns.
// They may be joined by &&, ||, ; and |. A variable, a substitution, or output to a file is never listed.
// A pattern's last word * stands for any further arguments, and any other * for a part of one word.
func Listed(line string, patterns []string) bool {
	if len(patterns) == 0 || nesting(line) > maxBrackets {
		return false
	}
	file, err := parse(line)
	if err != nil || len(file.Stmts) == 0 {
		return false
	}
	for pending := slices.Clone(file.Stmts); len(pending) > 0; pending = pending[1:] {
		stmt := pending[0]
		if stmt.Background || stmt.Coprocess || slices.ContainsFunc(stmt.Redirs, hasEffect) {
			return false
		}
		if joined, ok := stmt.Cmd.(*syntax.BinaryCmd); ok {
			pending = append(pending, joined.X, joined.Y)
		} else if !slices.ContainsFunc(patterns, command{words: plainWords(stmt)}.fits) {
			return false
		}
	}
	return true
}

// CheckPattern returns why a pattern for [Listed] could match no command.
func CheckPattern(pattern string) error {
	if patternWords(pattern) == nil {
		return errors.New("must be one command, with no variable, operator or redirection")
	}
	return nil
}

func patternWords(pattern string) []word {
	if nesting(pattern) > maxBrackets {
		return nil
	}
	file, err := parse(pattern)
	if err != nil || len(file.Stmts) != 1 || len(file.Stmts[0].Redirs) > 0 || file.Stmts[0].Background {
		return nil
	}
	return plainWords(file.Stmts[0])
}

// plainWords returns the words of a simple command that sets no variable and is known in full, or else nil.
func plainWords(stmt *syntax.Stmt) []word {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 {
		return nil
	}
	words := readWords(call.Args)
	if slices.ContainsFunc(words, func(w word) bool { return !w.known() }) {
		return nil
	}
	return words
}

// hasEffect is false for a redirection that only joins or discards output.
func hasEffect(r *syntax.Redirect) bool {
	switch target := readWord(r.Word).text; r.Op {
	case syntax.DplOut:
		return target != "1" && target != "2"
	case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.RdrIn:
		return target != "/dev/null"
	}
	return true
}

func (cmd command) fits(pattern string) bool {
	want := patternWords(pattern)
	if len(want) == 0 || len(cmd.words) == 0 {
		return false
	}
	if last := len(want) - 1; want[last] == (word{text: "*", glob: true}) && len(cmd.words) >= last {
		want, cmd.words = want[:last], cmd.words[:last]
	}
	// A path would be cleaned, and ./go is not go.
	if len(want) > 0 && !want[0].glob && want[0].text != cmd.words[0].text {
		return false
	}
	return cmd.matches(want)
}
