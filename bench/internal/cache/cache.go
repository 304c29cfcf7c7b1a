// Package cache builds and installs what the benchmark runs, in a folder outside the checkout.
package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Cache is a folder of builds, peers and data.
type Cache struct {
	Dir    string
	source string // the benchmark's module
}

// DefaultDir returns a folder in the user's cache. Root's is in /var/cache, because
// PostgreSQL then runs as another user, who cannot enter root's home.
func DefaultDir() string {
	dir, err := os.UserCacheDir()
	if err != nil || os.Geteuid() == 0 {
		dir = "/var/cache"
	}
	return filepath.Join(dir, "baton-bench")
}

// Open makes the folder if need be. The current folder must be in the benchmark's module.
func Open(ctx context.Context, dir string) (c Cache, err error) {
	if c.source, err = output(ctx, "", "go", "list", "-m", "-f", "{{.Dir}}", "example.com/baton/bench"); err != nil {
		return c, fmt.Errorf("run the benchmark in its own folder: %w", err)
	}
	if c.Dir, err = filepath.Abs(dir); err != nil {
		return c, err
	}
	return c, os.MkdirAll(c.Dir, 0o755)
}

// Path returns the name of a file in the cache.
func (c Cache) Path(names ...string) string { return filepath.Join(c.Dir, filepath.Join(names...)) }

// Revision names the commit that is measured.
func (c Cache) Revision(ctx context.Context) string {
	revision, err := output(ctx, c.source, "git", "describe", "--always", "--dirty")
	if err != nil {
		return "unknown"
	}
	return revision
}

// Part is something that a system needs.
type Part interface {
	// Install brings it up to date.
	Install(context.Context, Cache) error
	// In returns its file.
	In(Cache) string
}

// Command is one of Baton's binaries. It is built in Baton's module, so no peer affects its dependencies.
type Command string

func (p Command) In(c Cache) string { return c.Path("bin", string(p)) }

func (p Command) Install(ctx context.Context, c Cache) error {
	_, err := output(ctx, filepath.Dir(c.source), "go", "build", "-o", p.In(c), "./cmd/"+string(p))
	return err
}

// Commit is the baton command as it was at a commit of the checkout's history.
type Commit string

func (p Commit) In(c Cache) string { return c.Path("commits", string(p), "baton") }

func (p Commit) Install(ctx context.Context, c Cache) error {
	dir := filepath.Dir(p.In(c))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return once(dir, []byte(p), func() error {
		archive := filepath.Join(dir, "source.tar")
		if _, err := output(ctx, filepath.Dir(c.source), "git", "archive", "--output", archive, string(p)); err != nil {
			return err
		}
		if _, err := output(ctx, dir, "tar", "-xf", archive); err != nil {
			return err
		}
		_, err := output(ctx, dir, "go", "build", "-buildvcs=false", "-o", p.In(c), "./cmd/baton")
		return err
	})
}

// Driver is a Go program in the drivers folder.
type Driver string

func (p Driver) In(c Cache) string { return c.Path("bin", "drivers", string(p)) }

func (p Driver) Install(ctx context.Context, c Cache) error {
	_, err := output(ctx, c.source, "go", "build", "-o", p.In(c), "./drivers/"+string(p))
	return err
}

// Conda is a program from a package of conda-forge.
type Conda struct{ Package, Program string }

func (p Conda) prefix(c Cache) string {
	return c.Path("conda", strings.ReplaceAll(p.Package, "=", "-"))
}

func (p Conda) In(c Cache) string { return filepath.Join(p.prefix(c), "bin", p.Program) }

func (p Conda) Install(ctx context.Context, c Cache) error {
	return once(p.prefix(c), []byte(p.Package), func() error {
		_, err := output(ctx, c.Dir, "micromamba", "create", "--yes", "--quiet", "--prefix", p.prefix(c), "--channel", "conda-forge", p.Package)
		return err
	})
}

// Script is a Node.js program in the drivers folder, with its npm packages.
type Script string

func (p Script) In(c Cache) string { return c.Path(string(p), "main.js") }

func (p Script) Install(ctx context.Context, c Cache) error {
	from, to := filepath.Join(c.source, "drivers", string(p)), c.Path(string(p))
	if err := os.MkdirAll(to, 0o755); err != nil {
		return err
	}
	manifest, err := copyFile(from, to, "package.json")
	if err != nil {
		return err
	}
	scripts, err := fs.Glob(os.DirFS(from), "*.js")
	if err != nil {
		return err
	}
	for _, name := range scripts {
		if _, err = copyFile(from, to, name); err != nil {
			return err
		}
	}
	node, err := output(ctx, to, "node", "--print", "process.execPath")
	if err != nil {
		return err
	}
	return once(to, append(manifest, node...), func() error {
		// SQLite is compiled against the installed Node's headers, so that only packages are fetched.
		_, err := output(ctx, to, "env", "npm_config_build_from_source=true", "npm_config_nodedir="+filepath.Dir(filepath.Dir(node)),
			"npm", "install", "--no-audit", "--no-fund", "--no-update-notifier")
		return err
	})
}

// Python is a Python program in the drivers folder, with its packages in a virtual environment.
type Python string

func (p Python) In(c Cache) string { return c.Path(string(p), "main.py") }

// Interpreter returns the Python that has its packages.
func (p Python) Interpreter(c Cache) string { return c.Path(string(p), "venv", "bin", "python") }

func (p Python) Install(ctx context.Context, c Cache) error {
	from, to := filepath.Join(c.source, "drivers", string(p)), c.Path(string(p))
	if err := os.MkdirAll(to, 0o755); err != nil {
		return err
	}
	requirements, err := copyFile(from, to, "requirements.txt")
	if err != nil {
		return err
	}
	if _, err = copyFile(from, to, "main.py"); err != nil {
		return err
	}
	return once(to, requirements, func() error {
		if _, err := output(ctx, to, "python3", "-m", "venv", "venv"); err != nil {
			return err
		}
		_, err := output(ctx, to, p.Interpreter(c), "-m", "pip", "install", "--requirement", "requirements.txt")
		return err
	})
}

func copyFile(from, to, name string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(from, name))
	if err != nil {
		return nil, err
	}
	return data, os.WriteFile(filepath.Join(to, name), data, 0o644)
}

// once calls install unless it has already succeeded in dir for the same recipe.
func once(dir string, recipe []byte, install func() error) error {
	stamp := filepath.Join(dir, ".installed")
	if last, err := os.ReadFile(stamp); err == nil && bytes.Equal(last, recipe) {
		return nil
	}
	if err := install(); err != nil {
		return err
	}
	return os.WriteFile(stamp, recipe, 0o644)
}

func output(ctx context.Context, dir, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, failed.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}
