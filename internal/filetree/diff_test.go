package filetree

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	. "example.com/baton/internal/testkit"
)

func patchOf(t *testing.T, before, after files) string {
	t.Helper()
	blobs := newMemory()
	var patch strings.Builder
	NoError(t, Diff(t.Context(), blobs, treeOf(t, blobs, before), treeOf(t, blobs, after), &patch))
	return patch.String()
}

func TestAPatchReadsLikeGits(t *testing.T) {
	got := patchOf(t, files{"f": "1\n2\n3\n4\n5\n6", "run": "go", "same": "s"}, files{"f": "1\n2\n3\n4\nfive\n6", "run": "x:go", "same": "s", "dir": "/"})
	_, got, _ = strings.Cut(got, " 100644\n")
	want := "--- a/f\n+++ b/f\n@@ -2,5 +2,5 @@\n 2\n 3\n 4\n-5\n+five\n 6\n\\ No newline at end of file\n" +
		"diff --git a/run b/run\nold mode 100644\nnew mode 100755\n"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestManySmallEditsStaySmall(t *testing.T) {
	var before, after strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&before, "line", i)
		if i%10 == 0 {
			after.WriteString("changed ")
		}
		fmt.Fprintln(&after, "line", i)
	}
	if got := strings.Count(patchOf(t, files{"f": before.String()}, files{"f": after.String()}), "\n-line"); got != 500 {
		t.Errorf("the patch removes %d lines, want 500", got)
	}
}

func TestGitAppliesThePatch(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	noise := make([]byte, 100_000)
	for i := range noise {
		noise[i] = byte(r.Uint32())
	}
	before := files{"gone": "", "noise": "\x00", "tab\t\"q\"\\": "1\n", "-dash": "\x00", "link": "-> a", "large": "small\n"}
	after := files{
		"new empty": "", "noise": string(noise), "tab\t\"q\"\\": "2\n", "line\nbreak": "x:", "link": "-> b", "end ": "e",
		"large": strings.Repeat("text\n", maxText/5+1),
	}
	for i := range 60 {
		for _, side := range []files{before, after} {
			for name, text := range randomFiles(r) {
				if text != "/" {
					side[fmt.Sprintf("%d/%s", i, name)] = text
				}
			}
		}
	}
	dir := write(t, t.TempDir(), before)
	git(t, dir, patchOf(t, before, after), "apply", "--whitespace=nowarn")
	got := read(t, dir)
	maps.DeleteFunc(got, func(_, text string) bool { return text == "/" })
	equal(t, got, after)
}
