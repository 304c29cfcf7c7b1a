package guard

import (
	"slices"
	"strings"
)

// arguments are the words after a program's name.
type arguments []word

// any reports whether f holds for some argument, as it is or in lower case.
func (args arguments) any(f func(string) bool) bool {
	return slices.ContainsFunc(args, func(w word) bool { return f(w.text) || f(strings.ToLower(w.text)) })
}

func (args arguments) has(texts ...string) bool {
	return args.any(func(s string) bool { return slices.Contains(texts, s) })
}

// flag reports whether one of the letters is in a group of short options, or
// long is given, perhaps abbreviated. Options may follow operands, but not "--".
func (args arguments) flag(letters, long string) bool {
	for _, w := range args {
		name, _, _ := strings.Cut(w.text, "=")
		switch {
		case name == "--":
			return false
		case strings.HasPrefix(name, "--"):
			if strings.HasPrefix(long, name) {
				return true
			}
		case strings.HasPrefix(name, "-") && strings.ContainsAny(name, letters):
			return true
		}
	}
	return false
}

func (args arguments) operands() arguments {
	return slices.DeleteFunc(slices.Clone(args), func(w word) bool { return strings.HasPrefix(w.text, "-") })
}

// windowsSwitch finds /name, also in a run such as /q/s, but not in a path.
func (args arguments) windowsSwitch(name string) bool {
	return args.any(func(s string) bool {
		switches := strings.Split(s, "/")
		return switches[0] == "" && slices.Contains(switches, name) &&
			!slices.ContainsFunc(switches, func(s string) bool { return len(s) > 1 && s != name })
	})
}

func (args arguments) powerShellFlag(name string) bool {
	return args.any(func(s string) bool {
		s, _, _ = strings.Cut(s, ":")
		return len(s) > 1 && strings.HasPrefix(name, s)
	})
}

// onlyLists reports whether a partition editor is asked to print and no more.
func (args arguments) onlyLists() bool {
	reading := []string{"-l", "--list", "-p", "--print", "print", "--dump"}
	return args.has(reading...) && !slices.ContainsFunc(args, func(w word) bool {
		return !slices.Contains(reading, w.text) && w.text != "-s" && !isDisk(w)
	})
}

// afterOptions skips leading options. Those listed in valued take a value.
func (args arguments) afterOptions(valued string) arguments {
	for len(args) > 0 && strings.HasPrefix(args[0].text, "-") {
		option := args[0].text
		if args = args[1:]; option == "--" {
			break
		}
		if len(args) > 0 && takesValue(option, strings.Fields(valued)) {
			args = args[1:]
		}
	}
	return args
}

// takesValue reports whether the word after option is its value: so it is for
// -u and -Eu, but not for -uroot.
func takesValue(option string, valued []string) bool {
	if strings.HasPrefix(option, "--") {
		return slices.Contains(valued, option)
	}
	for i := 1; i < len(option); i++ {
		if slices.Contains(valued, "-"+option[i:i+1]) {
			return i == len(option)-1
		}
	}
	return false
}

// value returns what is given for an option, and the arguments after that.
func (args arguments) value(letter, long string) (value word, rest arguments, ok bool) {
	for i, w := range args {
		if text, ok := strings.CutPrefix(w.text, long+"="); ok {
			return word{text: text}, args[i+1:], true
		}
		_, attached, short := strings.Cut(w.text, letter)
		short = short && strings.HasPrefix(w.text, "-") && !strings.HasPrefix(w.text, "--")
		if short && attached != "" {
			return word{text: attached}, args[i+1:], true
		}
		if (short || w.text == long) && i+1 < len(args) {
			return args[i+1], args[i+2:], true
		}
	}
	return word{}, nil, false
}
