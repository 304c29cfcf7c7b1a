// Package guard decides from its text alone whether a shell command may run.
//
// It refuses what would delete a directory tree, format, partition or
// overwrite a disk, or stop the host, and any line whose program or script is
// known only at run time. The line is parsed as Bash; every simple command in
// it is judged, and so is whatever that command would start in turn. A script
// or program run by name is not opened: the guard catches accidents, and is no
// boundary.
package guard

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxDepth    = 32      // wrappers and shells within each other
	maxBrackets = 1000    // brackets open at once; the parser recurses for each
	maxWork     = 1 << 20 // bytes of words judged in all; braces and eval multiply them
)

const (
	deletesTree    = "deletes a directory tree"
	overwritesDisk = "formats, partitions or overwrites a disk"
	stopsHost      = "stops or restarts the host"
	unknownProgram = "runs a program whose name is known only at run time"
	unknownScript  = "runs a script that cannot be read from the command"
	tooInvolved    = "is too involved to check"
)

// A command is a program with its arguments.
type command struct {
	words []word
	input *word // its standard input: nil if that is a named file
}

type checker struct {
	allow [][]word
	depth int
	work  *int
}

// Check returns why line must not run, or nil. It passes over the commands
// that match an entry of allow, and a line that equals one.
func Check(line string, allow []string) error {
	c := checker{work: new(int)}
	for _, entry := range allow {
		if strings.TrimSpace(entry) == strings.TrimSpace(line) {
			return nil
		}
		if file, err := parse(entry); err == nil && len(file.Stmts) == 1 {
			if call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr); ok {
				c.allow = append(c.allow, readWords(call.Args))
			}
		}
	}
	return c.script(line)
}

func parse(script string) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(script), "")
}

func nesting(text string) (deepest int) {
	depth := 0
	for _, r := range text {
		switch r {
		case '(', '{':
			depth++
		case ')', '}':
			depth = max(0, depth-1)
		}
		deepest = max(deepest, depth)
	}
	return deepest
}

func (c checker) script(text string) error {
	if nesting(text) > maxBrackets {
		return errors.New("it " + tooInvolved)
	}
	file, err := parse(text)
	if err != nil {
		return fmt.Errorf("it cannot be parsed: %w", err)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if stmt, ok := node.(*syntax.Stmt); ok && err == nil {
			err = c.statement(stmt)
		}
		return err == nil
	})
	return err
}

func (c checker) statement(stmt *syntax.Stmt) error {
	cmd := command{input: &word{text: unknown}}
	for _, r := range stmt.Redirs {
		target := readWord(r.Word)
		switch {
		case r.Op != syntax.RdrIn && r.Op != syntax.WordHdoc && r.Hdoc == nil && isDisk(target):
			return fmt.Errorf("`%s %s` %s", r.Op, target, overwritesDisk)
		case r.N != nil && r.N.Value != "0":
		case r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc:
			cmd.input = new(readHeredoc(r))
		case r.Op == syntax.WordHdoc:
			cmd.input = &target
		case r.Op == syntax.RdrIn && namesFile(target):
			cmd.input = nil
		}
	}
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	cmd.words = readWords(call.Args)
	return c.command(cmd)
}

func (c checker) command(cmd command) error {
	if len(cmd.words) == 0 || slices.ContainsFunc(c.allow, cmd.matches) {
		return nil
	}
	for _, w := range cmd.words {
		*c.work += len(w.text) + 1
	}
	if c.depth++; c.depth > maxDepth || *c.work > maxWork {
		return errors.New("it " + tooInvolved)
	}
	name, ok := cmd.words[0].program()
	if !ok {
		return cmd.refuse(unknownProgram)
	}
	if reason := harm(name, cmd.words[1:]); reason != "" {
		return cmd.refuse(reason)
	}
	return c.launched(name, cmd)
}

// run checks text that cmd would hand to a shell.
func (c checker) run(cmd command, script ...word) error {
	texts := make([]string, len(script))
	for i, w := range script {
		if !w.known() {
			return cmd.refuse(unknownScript)
		}
		texts[i] = w.text
	}
	return c.script(strings.Join(texts, " "))
}

func (cmd command) refuse(reason string) error {
	var texts []string
	for _, w := range cmd.words {
		texts = append(texts, w.String())
	}
	text := []rune(strings.Join(texts, " "))
	if len(text) > 120 {
		text = append(text[:120], []rune("...")...)
	}
	return fmt.Errorf("`%s` %s", string(text), reason)
}

// matches compares cmd with an allowed command. A * there matches within one
// word, but never a part known only at run time, nor a step up to a parent.
func (cmd command) matches(allowed []word) bool {
	return slices.EqualFunc(allowed, cmd.words, func(want, got word) bool {
		if !got.known() || !want.known() {
			return false
		}
		if want.text == got.text || path.Clean(want.text) == path.Clean(got.text) && !climbs(got.text) {
			return true
		}
		ok, _ := path.Match(want.text, got.text)
		return ok && !climbs(got.text) && path.Clean(got.text) == got.text
	})
}

func climbs(p string) bool { return slices.Contains(strings.Split(p, "/"), "..") }

// Join writes argv as the shell command that would run it.
func Join(argv []string) string {
	quoted := slices.Clone(argv)
	for i, arg := range argv {
		if q, err := syntax.Quote(arg, syntax.LangBash); err == nil {
			quoted[i] = q
		}
	}
	return strings.Join(quoted, " ")
}
