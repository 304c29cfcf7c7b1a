package markdown

import (
	"path"
	"regexp"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

var (
	mention    = regexp.MustCompile("`([^`\n]+)`|\\]\\(([^)\\s]+)\\)|[^\\s`\\[\\](),;\"'<>|]+")
	lineSuffix = prose.MustCompile(`(?::L?\d+(?:[-–,:]L?\d+)*|#[\w-]+|::\w+)$`)
	fileEnding = prose.MustCompile(`^\.[a-z][a-z0-9]{0,9}$`)
	pathEnd    = prose.MustCompile(`\s[-—–]+\s|:\s|\s\(|\n`)

	// Without a folder, only a familiar ending tells a file from a name such as fmt.Println or os.path.
	familiar = set(`.go, .mod, .sum, .py, .js, .jsx, .mjs, .ts, .tsx, .vue, .svelte, .rs, .rb, .java, .kt, .swift, .c, .h, .cc, .cpp, .hpp, .cs, .php, .lua,
		.ex, .exs, .dart, .scala, .zig, .sh, .ps1, .bat, .sql, .proto, .tf, .html, .css, .scss, .md, .rst, .txt, .json, .yaml, .yml, .toml, .xml, .ini, .cfg,
		.conf, .csv, .lock, .svg, .png, .pdf, .ipynb, .gradle, Makefile, Dockerfile, LICENSE, Gemfile, Justfile, .gitignore, .env`)
)

// BarePath takes a line number, an anchor or a symbol off the end of a path.
func BarePath(path string) string { return lineSuffix.ReplaceAllString(path, "") }

// pathsIn returns the paths that text names outside fences, without repeats.
func pathsIn(text string) []string {
	var paths []string
	for _, l := range syntax.Lines(text) {
		if l.Code {
			continue
		}
		for _, m := range mention.FindAllStringSubmatch(l.Text, -1) {
			candidate, quoted := m[1]+m[2], true
			if candidate == "" {
				candidate, quoted = strings.TrimRight(strings.Trim(m[0], "*"), ".:!?*"), false
			}
			if !strings.ContainsAny(candidate, `./\`) && !familiar[candidate] {
				continue
			}
			candidate = BarePath(candidate)
			if isPath(candidate, quoted) {
				paths = append(paths, candidate)
			}
		}
	}
	return prose.Distinct(paths)
}

// isPath asks more of a bare word than of one in backticks, since "and/or" is no folder.
func isPath(text string, quoted bool) bool {
	slashed := strings.ReplaceAll(text, `\`, "/")
	base, ending := path.Base(slashed), path.Ext(slashed)
	top, _, nested := strings.Cut(slashed, "/")
	switch {
	case strings.ContainsAny(text, " \t(){}<>=$*?|\"") || strings.Contains(text, "://") || strings.HasPrefix(text, "-") || strings.HasPrefix(text, "@"):
		return false
	case strings.Contains(slashed, "...") || prose.Words(text) == "":
		return false
	case !nested:
		product := !quoted && ending == ".js" && text[0] >= 'A' && text[0] <= 'Z' // Node.js
		return familiar[base] && base != ending || familiar[ending] && !product && (base != ending || len(base) > len(".json") || base == ".env")
	case strings.HasSuffix(top, ".com") || strings.HasSuffix(top, ".org") || strings.HasSuffix(top, ".io"):
		return false
	}
	return fileEnding.MatchString(ending) || familiar[base] || quoted && top != "" && strings.HasSuffix(slashed, "/")
}

// listedPaths returns the paths that an entry in a list of files is about. There,
// whatever leads the entry is a path, and those in its description are not.
func listedPaths(text string) []string {
	lead := strings.Trim(before(pathEnd, strings.TrimLeftFunc(text, syntax.IsDecoration)), "*: ")
	name := BarePath(unquoted(lead))
	whole := lead == text || lead != unquoted(lead) || strings.ContainsAny(name, `./\`) || familiar[name]
	if whole && name != "" && !strings.ContainsAny(name, "`") && !strings.Contains(name, "](") && (!strings.Contains(name, " ") || lead != unquoted(lead)) {
		return []string{name}
	}
	if paths := pathsIn(lead); paths != nil {
		return paths
	}
	return pathsIn(text)
}
