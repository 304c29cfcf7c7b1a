package scratch

import (
	"os"
	"path/filepath"
	"testing"

	. "example.com/baton/internal/testkit"
)

func TestOnlyAbandonedFoldersAreReclaimed(t *testing.T) {
	parent := t.TempDir()
	live, abandoned := Must(New(parent))(t), Must(New(parent))(t)
	defer live.Remove()
	WriteFile(t, abandoned.Path, "modules/file", "")
	NoError(t, os.Chmod(filepath.Join(abandoned.Path, "modules"), 0o500))
	NoError(t, abandoned.lock.Close())
	WriteFile(t, parent, prefix+"of-an-older-worker/file", "")

	Reclaim(parent)
	for dir, want := range map[string]bool{live.Path: true, abandoned.Path: false, filepath.Join(parent, prefix+"of-an-older-worker"): true} {
		_, err := os.Stat(dir)
		Equal(t, dir+" is there", err == nil, want)
	}
}
