package guard

import (
	"regexp"
	"slices"
	"strings"
)

// shell checks the script of a child shell: after -c, in a file, or on its input.
func (c checker) shell(cmd command) error {
	args := slices.Clone(arguments(cmd.words[1:]))
	for i, w := range args {
		if len(w.text) == 2 && w.text[0] == '+' { // +e turns off what -e turns on
			args[i].text = "-" + w.text[1:]
		}
	}
	operands := args.afterOptions("-o -O --rcfile --init-file")
	switch options := args[:len(args)-len(operands)]; {
	case options.flag("c", "--command") && len(operands) > 0:
		return c.run(cmd, operands[0])
	case options.flag("s", ""):
		return c.scriptFile(cmd, nil)
	case options.flag("n", "") && len(operands) > 0: // only checks its syntax
		return nil
	}
	return c.scriptFile(cmd, operands)
}

// scriptFile lets a script run by name, and checks one that comes as input.
func (c checker) scriptFile(cmd command, operands arguments) error {
	switch {
	case len(operands) > 0 && namesFile(operands[0]):
		return nil
	case len(operands) > 0 && !operands[:1].has("-", "/dev/stdin"):
		return cmd.refuse(unknownScript)
	case cmd.input == nil:
		return nil
	}
	return c.run(cmd, *cmd.input)
}

func (c checker) aliases(cmd command) error {
	for _, w := range cmd.words[1:] {
		if _, body, ok := strings.Cut(w.text, "="); ok {
			if err := c.run(cmd, word{text: body}); err != nil {
				return err
			}
		}
	}
	return nil
}

// interpret refuses an interpreter whose code comes down a pipe or from a
// substitution. Code that stands in the line is only searched, not parsed.
func interpret(cmd command) error {
	args := arguments(cmd.words[1:])
	if len(args) > 1 && args[:1].has("-c", "-e") && args[1].text == unknown {
		return cmd.refuse(unknownScript)
	}
	if cmd.input == nil || len(args) > 0 && args[0].text != "-" {
		return nil
	}
	if cmd.input.text == unknown {
		return cmd.refuse(unknownScript)
	}
	if destructive.MatchString(cmd.input.text) {
		return cmd.refuse(deletesTree)
	}
	return nil
}

var windowsSeparator = regexp.MustCompile(`[;&|(){}\n]`)

// windowsShell reads the script of cmd or PowerShell roughly, as commands
// between separators.
func (c checker) windowsShell(cmd command) error {
	args := arguments(cmd.words[1:])
	if args.powerShellFlag("-encodedcommand") {
		return cmd.refuse(unknownScript)
	}
	start := slices.IndexFunc(args, func(w word) bool {
		return arguments{w}.has("/c", "/k") || arguments{w}.powerShellFlag("-command")
	})
	var script strings.Builder
	for _, w := range args[start+1:] {
		script.WriteString(w.text + " ")
	}
	for _, part := range windowsSeparator.Split(script.String(), -1) {
		var words []word
		for field := range strings.FieldsSeq(part) {
			words = append(words, word{text: strings.Trim(field, `"'`)})
		}
		if len(words) > 0 && arguments(words[:1]).has("iex", "invoke-expression") {
			return cmd.refuse(unknownScript)
		}
		if err := c.command(command{words: words}); err != nil {
			return err
		}
	}
	return nil
}
