package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
)

// Programs are main packages that are built once, when a test first needs them.
type Programs struct {
	Packages string // a pattern for go build

	once sync.Once
	dir  string
	err  error
}

// Dir returns the folder that holds the programs.
func (p *Programs) Dir(t testing.TB) string {
	t.Helper()
	p.once.Do(func() { p.err = p.build() })
	NoError(t, p.err)
	return p.dir
}

func (p *Programs) build() (err error) {
	p.dir, err = os.MkdirTemp("", "baton-bin-")
	if err != nil {
		return err
	}
	out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", p.dir, p.Packages).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// Remove deletes what was built. TestMain defers it.
func (p *Programs) Remove() { _ = os.RemoveAll(p.dir) }
