package transcript

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	patchedFile = regexp.MustCompile(`(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$`)
	patchFolder = regexp.MustCompile(`^\s*cd\s+["']?(.+?)["']?\s*&&\s*apply_patch`)
)

// Written returns the paths that a call of a file tool changes, as the call gives them. Any other call changes none.
func Written(tool string, input json.RawMessage) []string {
	var in arguments
	decode(input, &in)
	return in.written(tool)
}

func (in arguments) written(tool string) (paths []string) {
	switch tool {
	case "Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace", "write", "edit", "multiedit":
		if path := cmp.Or(in.FilePath, in.NotebookPath, in.CamelPath); path != "" {
			return []string{path}
		}
	case "Bash": // Codex also takes a patch that is given to the shell for its file tool
		if !strings.Contains(in.Command, "apply_patch") {
			return nil
		}
		fallthrough
	case "apply_patch", "patch":
		for _, match := range patchedFile.FindAllStringSubmatch(in.Command+in.PatchText, -1) {
			path := strings.TrimSpace(match[1])
			if folder := patchFolder.FindStringSubmatch(in.Command); folder != nil && !filepath.IsAbs(path) {
				path = filepath.Join(folder[1], path)
			}
			paths = append(paths, path)
		}
	}
	return paths
}
