package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	. "example.com/baton/internal/testkit"
)

type files map[string]string

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func write(t testing.TB, dir string, content files) string {
	t.Helper()
	for name, text := range content {
		name = filepath.Join(dir, name)
		NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		NoError(t, os.WriteFile(name, []byte(text), 0o755))
	}
	return dir
}

func gitOn(t testing.TB, date, dir string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_COMMITTER_DATE=" + date + "T12:00:00Z"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	return gitOn(t, "2024-03-01", dir, args...)
}

// commitOn returns the commit as drift lists it.
func commitOn(t testing.TB, date, dir, subject string, content files) string {
	t.Helper()
	git(t, write(t, dir, content), "add", "-A")
	gitOn(t, date, dir, "commit", "--allow-empty", "-m", subject)
	return git(t, dir, "rev-parse", "HEAD")[:7] + " " + subject
}

func newRepository(t testing.TB, content files) string {
	t.Helper()
	dir := t.TempDir()
	git(t, dir, "init", "-b", "main")
	commitOn(t, "2024-03-01", dir, "Start", content)
	return dir
}

// kinds lists drift in brief.
func kinds(drift []Drift) []string {
	var list []string
	for _, d := range drift {
		list = append(list, strings.TrimSpace(d.Kind+" "+d.Path))
	}
	return list
}
