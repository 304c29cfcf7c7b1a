package changes

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"example.com/baton/internal/secret"
	. "example.com/baton/internal/testkit"
)

// BenchmarkWatch measures what the record of one call adds in a repository of 20,000 committed files.
func BenchmarkWatch(b *testing.B) {
	dir, ctx := b.TempDir(), b.Context()
	for i := range 20_000 {
		WriteFile(b, dir, fmt.Sprintf("d%d/f%d", i/50, i), strings.Repeat(fmt.Sprintln(i), 300))
	}
	git := func(args ...string) {
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
		NoError(b, cmd.Run())
	}
	git("init")
	git("add", ".")
	git("-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "gc.auto=0", "commit", "-m", "first")
	watch := NewWatch(dir, nil)
	finish := func(c *Call) { c.Finish(ctx, newScratch(nil), secret.Set{}) }
	finish(watch.BeforeCommand(ctx))
	for _, c := range []struct {
		name string
		call func()
	}{
		{"git status", func() { git("status") }},
		{"first command", func() { finish(NewWatch(dir, nil).BeforeCommand(ctx)) }},
		{"later command", func() { finish(watch.BeforeCommand(ctx)) }},
		{"file tool", func() { finish(watch.BeforeWrite(ctx, "d0/f0")) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.call()
			}
		})
	}
}
