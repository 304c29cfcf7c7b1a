package assistant

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// stateFolders are those that assistants must write, each with the patterns of the user's settings in it.
var stateFolders = map[string][]string{
	".claude":               {"settings*.json", "*.md", ".credentials.json", "agents", "commands", "skills", "plugins", "hooks", "rules", "output-styles"},
	".codex":                {"*.toml", "*.md", "auth.json", "hooks.json", "prompts", "rules", "agents", "plugins"},
	".gemini":               {"settings.json", "*.md", ".env", "oauth_creds.json", "google_accounts.json", "trustedFolders.json", "commands", "extensions", "skills", "policies", "agents"},
	".config/opencode":      {"opencode.json*", "config.json", "*.md", "agent*", "command*", "plugin*", "skill*", "tool*", "node_modules", "package*.json"},
	".local/share/opencode": {"auth.json"},
	".local/state":          nil,
	".cache/opencode":       nil,
	".npm":                  nil,
}

// rewritten are settings that a program changes as it works, so that it gets a copy.
var rewritten = []string{".claude.json"}

// movedBy has the variables with which a user keeps a folder elsewhere.
var movedBy = map[string]string{
	".claude": "CLAUDE_CONFIG_DIR", ".codex": "CODEX_HOME",
	".config": "XDG_CONFIG_HOME", ".cache": "XDG_CACHE_HOME", ".local/share": "XDG_DATA_HOME", ".local/state": "XDG_STATE_HOME",
}

// MakeHome makes dir a home for a program in the sandbox, and returns the variables that send it there.
// The program may write that folder. It holds links to the user's own files, which stay read-only, but none to past conversations.
// A home that exists is left as it is: its program may have put any link in it.
func MakeHome(dir, users string) (variables []string, err error) {
	variables = []string{"HOME=" + dir, "GEMINI_CLI_HOME=" + dir}
	for _, folder := range slices.Sorted(maps.Keys(movedBy)) {
		if os.Getenv(movedBy[folder]) != "" {
			variables = append(variables, movedBy[folder]+"="+filepath.Join(dir, folder))
		}
	}
	if _, err := os.Lstat(dir); err == nil {
		return variables, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft-")
	if err != nil {
		return nil, err
	}
	if err = mirror(draft, ".", users); err == nil {
		err = os.Rename(draft, dir)
	}
	return variables, errors.Join(err, os.RemoveAll(draft))
}

// mirror makes one folder of a home after the user's, which is source.
func mirror(home, folder, source string) error {
	if moved := os.Getenv(movedBy[folder]); moved != "" {
		source = moved
	} else if parent := os.Getenv("GEMINI_CLI_HOME"); parent != "" && folder == ".gemini" {
		source = filepath.Join(parent, folder)
	}
	if err := os.MkdirAll(filepath.Join(home, folder), 0o700); err != nil {
		return err
	}
	below := foldersBelow(folder)
	for _, name := range below {
		if err := mirror(home, path.Join(folder, name), filepath.Join(source, name)); err != nil {
			return err
		}
	}
	settings, isState := stateFolders[folder]
	entries, _ := os.ReadDir(source) // the user need not have it
	for _, entry := range entries {
		name := entry.Name()
		from, to := filepath.Join(source, name), filepath.Join(home, folder, name)
		isSetting := slices.ContainsFunc(settings, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok })
		var err error
		switch {
		case slices.Contains(rewritten, name):
			err = copyFile(from, to)
		case isSetting, !isState && !slices.Contains(below, name):
			err = os.Symlink(from, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// foldersBelow returns the names in a folder that are state folders, or lead to one.
func foldersBelow(folder string) (names []string) {
	for state := range stateFolders {
		rest, inside := strings.CutPrefix(state, folder+"/")
		if name, _, _ := strings.Cut(rest, "/"); (inside || folder == ".") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if errors.Is(err, fs.ErrNotExist) { // a link that leads nowhere
		return nil
	} else if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o600)
}
