package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"example.com/baton/pkg/tools/internal/jail"
)

// goCaches returns Go's build, module and checksum caches, if Go is installed.
var goCaches = sync.OnceValue(func() (dirs []string) {
	cmd := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOPATH")
	cmd.Dir = "/" // a go.mod here could ask for another toolchain
	out, err := cmd.Output()
	values := strings.Split(string(out), "\n")
	if err != nil || len(values) < 3 {
		return nil
	}
	gopath, _, _ := strings.Cut(values[2], string(filepath.ListSeparator))
	for _, dir := range []string{values[0], values[1], filepath.Join(gopath, "pkg", "sumdb")} {
		if filepath.IsAbs(dir) { // not "off"
			dirs = append(dirs, dir)
		}
	}
	return dirs
})

// makeCache creates a declared cache and returns its real path.
func (b Box) makeCache(declared string) (string, error) {
	dir := declared
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("cache %s: %w", declared, err)
		}
		dir = home + dir[1:]
	} else if !filepath.IsAbs(dir) {
		dir = filepath.Join(b.Workspace, dir)
	}
	if _, ok := jail.Within(b.Workspace, dir); ok {
		return b.Workspace, nil // writable already, and a command may have made it a link
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", fmt.Errorf("cache %s: %w", declared, err)
	}
	return jail.Real(dir), nil
}
