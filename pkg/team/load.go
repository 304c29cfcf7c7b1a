package team

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Load reads and resolves a team file. Each line of the error names one fault,
// after the file's name.
func Load(path string) (Team, error) {
	data, err := readFile(path)
	if err != nil {
		return Team{}, fmt.Errorf("read the team file: %w", err)
	}
	t, root, err := parseIn(data, filepath.Dir(path))
	if err != nil {
		return Team{}, errors.New(path + ": " + strings.ReplaceAll(err.Error(), "\n", "\n"+path+": "))
	}
	if t.Dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return Team{}, err
	}
	t.Version = version(root, t)
	for name, p := range t.Providers {
		if p.File != "" && !filepath.IsAbs(p.File) {
			p.File = filepath.Join(t.Dir, p.File)
			t.Providers[name] = p
		}
	}
	return t, nil
}

// readFile reads just enough to tell that a file is too large.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileSize+1))
}

// Parse reads and resolves a team file of at most 256 KiB, in YAML or JSON. In
// the values of providers, MCP servers and receivers it replaces ${VAR} and
// ${VAR:-default} from the environment.
func Parse(data []byte) (Team, error) {
	t, _, err := parseIn(data, ".")
	return t, err
}

func parseIn(data []byte, dir string) (Team, *node, error) {
	root, err := parseYAML(data)
	if err != nil {
		return Team{}, nil, err
	}
	if root.kind != mapping {
		return Team{}, nil, fmt.Errorf("line %d: a team file has keys with values, starting with team and agents", root.line)
	}
	var t Team
	f := decode(root, dir, &t)
	t = f.resolve(t)
	f.checkProviderNames(t)
	if err := f.err(); err != nil {
		return Team{}, nil, err
	}
	return t, root, nil
}

// checkProviderNames is for files only: Go code may supply providers elsewhere.
func (f *faults) checkProviderNames(t Team) {
	known := slices.Sorted(maps.Keys(t.Providers))
	for i, a := range t.Agents {
		_, ok := t.Providers[a.Provider]
		switch at := place("agents").item(i).key("provider"); {
		case ok || a.Kind() != ModelAgent || f.unread["providers"]:
		case a.Provider != DefaultProvider:
			f.add(at, "there is no provider %.80q%s", a.Provider, suggest(a.Provider, known))
		case len(known) > 0:
			f.add(at, "is needed, as no provider is named %q%s", DefaultProvider, suggest("", known))
		}
	}
}
