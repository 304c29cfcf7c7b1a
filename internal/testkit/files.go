package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// WriteFile writes a file under dir, with the folders that lead to it, and returns its path.
func WriteFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Setting returns an environment variable that switches a test on, and skips the test without it.
func Setting(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Skip(name + " is not set")
	}
	return value
}

// Vector returns a path in the folder of outside test vectors, and skips the test if there is no such folder.
func Vector(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(Setting(t, "BATON_TEST_VECTORS"), name)
}
