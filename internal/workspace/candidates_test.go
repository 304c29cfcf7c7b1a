package workspace

import (
	"os"
	"strings"
	"testing"
	"time"

	"example.com/baton/internal/testkit"
)

func TestRulesThatAppearInAFolderThatWasListedAreFound(t *testing.T) {
	dir := t.TempDir()
	found := func() string { return strings.Join(FindInstructions(dir, nil), " ") }
	date := func(when time.Time) { testkit.NoError(t, os.Chtimes(dir, when, when)) }

	date(time.Now().Add(-time.Hour))
	testkit.Equal(t, "at first", found(), "")
	testkit.WriteFile(t, dir, "claude.md", "Be brief.")
	sameTick := time.Now().Add(time.Minute)
	date(sameTick)
	testkit.Equal(t, "after a change", found(), "claude.md")
	testkit.WriteFile(t, dir, "Agents.md", "Be kind.")
	date(sameTick)
	testkit.Equal(t, "after a change with the same date", found(), "Agents.md")
}

func TestRulesAreFoundThoughTheFoldersDateWasSetBack(t *testing.T) {
	t.Parallel()
	dir, past := t.TempDir(), time.Now().Add(-time.Hour)
	testkit.NoError(t, os.Chtimes(dir, past, past))
	testkit.Equal(t, "the rules at first", len(FindInstructions(dir, nil)), 0)
	testkit.WriteFile(t, dir, "AGENTS.md", "Be brief.")
	testkit.NoError(t, os.Chtimes(dir, past, past))
	testkit.Eventually(t, "the rules are found", func() bool { return len(FindInstructions(dir, nil)) == 1 })
}

func TestAFolderSettlesByTheClockOfItsFileSystem(t *testing.T) {
	coarse, fine := time.Unix(1000, 0), time.Unix(1000, 1234)
	for _, c := range []struct {
		changed time.Time
		age     time.Duration
		want    bool
	}{
		{coarse, time.Second, false}, {coarse, 3 * time.Second, true},
		{fine, 10 * time.Millisecond, false}, {fine, time.Second, true}, {fine, -time.Hour, false},
	} {
		if got := isSettled(c.changed, c.changed.Add(c.age)); got != c.want {
			t.Errorf("%v after %v, settled is %t", c.age, c.changed, got)
		}
	}
}
