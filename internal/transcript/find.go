package transcript

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/baton/internal/assistant"
	"example.com/baton/internal/gitrepo"
)

// File is a transcript on disk.
type File struct {
	Assistant assistant.Assistant
	Path      string
	Changed   time.Time
}

// Find yields the transcripts of sessions that a person had in a workspace, the latest first.
// It leaves out those that have not changed since a time. The workspace's path must have no links in it.
func Find(workspace string, since time.Time) iter.Seq[File] {
	var files []File
	for _, a := range assistant.All {
		for _, path := range candidates(a, workspace) {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.ModTime().After(since) {
				files = append(files, File{a, path, info.ModTime()})
			}
		}
	}
	slices.SortStableFunc(files, func(a, b File) int { return b.Changed.Compare(a.Changed) })
	return func(yield func(File) bool) {
		for _, f := range files {
			if partOf(workspace, f.startedIn(workspace)) && !yield(f) {
				return
			}
		}
	}
}

// Folder returns where an assistant keeps its transcripts, or "" if it keeps none as files.
func Folder(a assistant.Assistant) string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	switch a.Name {
	case assistant.Claude:
		return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "projects")
	case assistant.Codex:
		return filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "sessions")
	case assistant.Gemini:
		return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini", "tmp")
	}
	return ""
}

var notAlphanumeric = regexp.MustCompile(`[^a-zA-Z0-9]`)

func candidates(a assistant.Assistant, workspace string) (paths []string) {
	folder := Folder(a)
	if folder == "" {
		return nil
	}
	// Claude Code names a folder after the session's, and cuts a long name short.
	const longest = 200
	named := notAlphanumeric.ReplaceAllString(workspace, "-")
	pattern := map[string]string{
		assistant.Claude: named[:min(len(named), longest)] + "*/*.jsonl",
		assistant.Codex:  "*/*/*/rollout-*.jsonl",
		assistant.Gemini: "*/chats/session-*.jsonl",
	}[a.Name]
	names, _ := doublestar.Glob(os.DirFS(folder), pattern) // the patterns are valid
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}

// startedIn returns the folder of the session, or "" if it is that of a subagent.
func (f File) startedIn(workspace string) string {
	file, err := os.Open(f.Path)
	if err != nil {
		return ""
	}
	defer file.Close()
	const headLength = 16 << 20
	for lines := bufio.NewReader(io.LimitReader(file, headLength)); err == nil; {
		var line string
		var head struct {
			Cwd, Kind, ProjectHash string
			IsSidechain            bool
			Payload                struct {
				Cwd    string
				Source struct{ Subagent any }
			}
		}
		line, err = lines.ReadString('\n')
		decode([]byte(strings.TrimPrefix(line, "\ufeff")), &head)
		switch dir := cmp.Or(head.Cwd, head.Payload.Cwd); {
		case head.IsSidechain || head.Kind == "subagent" || head.Payload.Source.Subagent != nil:
			return ""
		case head.ProjectHash == fmt.Sprintf("%x", sha256.Sum256([]byte(workspace))): // all that Gemini CLI's chat itself says of its folder
			return workspace
		case f.Assistant.Name == assistant.Gemini:
			root, _ := os.ReadFile(filepath.Join(f.Path, "..", "..", ".project_root"))
			return strings.TrimSpace(string(root))
		case dir != "":
			return dir
		}
	}
	return ""
}

// partOf reports whether dir is the workspace or lies in it, and not in a repository or worktree of its own.
func partOf(workspace, dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || !filepath.IsAbs(dir) {
		return false
	}
	inner, err := filepath.Rel(workspace, dir)
	theirs, _ := gitrepo.Find(dir)
	ours, _ := gitrepo.Find(workspace)
	return err == nil && filepath.IsLocal(inner) && theirs.Root == ours.Root
}
