package guard

import (
	"cmp"
	"slices"
	"strings"
)

// A wrapper is a program that runs the command in its arguments.
type wrapper struct {
	valued   string // its options that take a value
	operands int    // how many operands come before the command
}

var wrappers = map[string]wrapper{
	"sudo":        {valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir --chroot --role --type"},
	"doas":        {valued: "-u -C"},
	"pkexec":      {valued: "--user"},
	"run0":        {valued: "-u -g -D --user --group --chdir"},
	"runuser":     {valued: "-u -g -G --user --group"},
	"gosu":        {operands: 1},
	"env":         {valued: "-u -C -a -P -S --unset --chdir --argv0 --split-string"},
	"command":     {},
	"builtin":     {},
	"exec":        {valued: "-a"},
	"nohup":       {},
	"setsid":      {},
	"busybox":     {},
	"toybox":      {},
	"fakeroot":    {},
	"unbuffer":    {},
	"caffeinate":  {valued: "-t -w"},
	"time":        {valued: "-f -o --format --output"},
	"nice":        {valued: "-n --adjustment"},
	"ionice":      {valued: "-c -n --class --classdata"},
	"stdbuf":      {valued: "-i -o -e --input --output --error"},
	"strace":      {valued: "-e -o -p -s -u -E -P"},
	"ltrace":      {valued: "-e -o -p -s -u"},
	"unshare":     {valued: "-R -w -S -G --root --wd"},
	"nsenter":     {valued: "-t -S -G --target"},
	"systemd-run": {valued: "-u -p -E -M --unit --property --setenv"},
	"npx":         {valued: "-p --package"},
	"bunx":        {valued: "-p --package"},
	"timeout":     {valued: "-k -s --kill-after --signal", operands: 1},
	"gtimeout":    {valued: "-k -s --kill-after --signal", operands: 1},
	"chroot":      {valued: "--userspec --groups", operands: 1},
	"chrt":        {operands: 1},
	"taskset":     {operands: 1},
	"flock":       {valued: "-w -E --timeout --wait --conflict-exit-code", operands: 1},
	"watch":       {valued: "-n --interval"},
	"parallel":    {valued: "-j -n -N -I -S -a --jobs"},
	"ssh":         {valued: "-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W -w", operands: 1},
	"xargs":       {valued: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"},
}

// runners maps package managers to the subcommand that makes them wrappers.
var runners = map[string]string{
	"uv": "run", "poetry": "run", "pipenv": "run", "pdm": "run", "conda": "run",
	"npm": "exec", "pnpm": "exec", "yarn": "exec", "bundle": "exec",
}

var shells = []string{"sh", "bash", "dash", "zsh", "ksh", "mksh", "ash", "csh", "tcsh", "fish"}

// launched checks whatever cmd would start.
func (c checker) launched(name string, cmd command) error {
	args := arguments(cmd.words[1:])
	if len(args) == 1 && args.has("--help", "--version") {
		return nil
	}
	switch name {
	case "eval":
		return c.run(cmd, args.afterOptions("")...)
	case "trap":
		if action := args.afterOptions(""); len(action) > 1 {
			return c.run(cmd, action[0])
		}
	case "alias":
		return c.aliases(cmd)
	case "source", ".":
		return c.scriptFile(cmd, args.afterOptions(""))
	case "find", "gfind":
		return c.find(cmd)
	case "cmd", "powershell", "pwsh":
		if len(args) == 0 {
			return c.scriptFile(cmd, nil)
		}
		return c.windowsShell(cmd)
	case "su", "runuser", "script":
		if script, _, ok := args.value("c", "--command"); ok {
			return c.run(cmd, script)
		} else if name == "su" {
			return c.scriptFile(cmd, nil)
		}
	}
	if w, ok := wrappers[name]; ok {
		return c.wrapped(name, w, cmd)
	}
	if verb, ok := runners[name]; ok && len(args) > 0 && args[0].text == verb {
		return c.command(command{args[1:].afterOptions("-n -p --name --with --python --package"), cmd.input})
	}
	if slices.Contains(shells, name) {
		return c.shell(cmd)
	}
	if interpreter.MatchString(name) {
		return interpret(cmd)
	}
	return nil
}

func (c checker) wrapped(name string, w wrapper, cmd command) error {
	args := arguments(cmd.words[1:])
	inner := args.afterOptions(w.valued)
	options := args[:len(args)-len(inner)]
	inner = inner[min(w.operands, len(inner)):]
	switch name {
	case "command":
		if options.flag("vV", "") {
			return nil
		}
	case "env":
		if script, rest, ok := options.value("S", "--split-string"); ok {
			return c.run(cmd, slices.Concat([]word{{text: "env"}, script}, rest, inner)...)
		}
	case "sudo", "doas":
		if len(inner) == 0 && options.flag("si", "--shell") {
			return c.scriptFile(cmd, nil)
		}
	case "flock":
		if len(inner) > 1 && inner[:1].has("-c", "--command") {
			return c.run(cmd, inner[1])
		}
	case "watch", "ssh": // these join their operands for a shell
		if inner = inner.afterOptions(w.valued); len(inner) == 0 && len(args) > len(options) {
			return c.scriptFile(cmd, nil)
		}
		return c.run(cmd, inner...)
	case "parallel":
		if end := slices.IndexFunc(inner, func(w word) bool { return strings.HasPrefix(w.text, ":::") }); end >= 0 {
			inner = inner[:end]
		}
		if len(inner) == 0 {
			return cmd.refuse(unknownScript)
		}
		return c.run(cmd, inner...)
	case "xargs":
		return c.xargs(options, inner)
	}
	for len(inner) > 0 && strings.Contains(inner[0].text, "=") { // variables for the command
		inner = inner[1:]
	}
	return c.command(command{inner, cmd.input})
}

// xargs adds words from its input, at the end or for a placeholder.
func (c checker) xargs(options, inner arguments) error {
	if len(inner) == 0 {
		return nil
	}
	if placeholder, _, ok := options.value("I", "--replace"); ok || options.has("-i", "--replace") {
		return c.command(command{words: fill(inner, cmp.Or(placeholder.text, "{}"))})
	}
	return c.command(command{words: append(slices.Clone(inner), word{text: unknown})})
}

// fill marks a placeholder as unknown. Amid other text, as in a script, it is
// taken for a file name, and so reads as a variable would.
func fill(args arguments, placeholder string) arguments {
	args = slices.Clone(args)
	for i, w := range args {
		if args[i].text = strings.ReplaceAll(w.text, placeholder, "${_}"); w.text == placeholder {
			args[i].text = unknown
		}
	}
	return args
}

func (c checker) find(cmd command) error {
	_, actions := splitFind(cmd.words[1:])
	for _, action := range actions {
		if err := c.command(command{words: fill(action, "{}")}); err != nil {
			return err
		}
	}
	return nil
}

// splitFind separates find's own primaries from the commands that it runs.
func splitFind(args arguments) (primaries arguments, actions []arguments) {
	for i := 0; i < len(args); i++ {
		switch args[i].text {
		case "-name", "-iname", "-path", "-ipath", "-regex", "-printf":
			i++
		case "-exec", "-execdir", "-ok", "-okdir":
			start := i + 1
			for i < len(args) && args[i].text != ";" && (args[i].text != "+" || args[i-1].text != "{}") {
				i++
			}
			actions = append(actions, args[start:i])
		default:
			primaries = append(primaries, args[i])
		}
	}
	return primaries, actions
}
