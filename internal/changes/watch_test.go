package changes

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"example.com/baton/internal/secret"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

const token = "hunter2-Zx81-kkq7"

// desk is a shared workspace with one run's history in it.
type desk struct {
	*testing.T
	dir   string
	watch *Watch
	blobs *scratch
	history
}

func newDesk(t *testing.T, setup string) *desk {
	if runtime.GOOS == "windows" {
		t.Skip("needs a Unix shell")
	}
	t.Parallel()
	d := &desk{T: t, dir: t.TempDir(), blobs: newScratch(nil)}
	d.watch = NewWatch(d.dir, []string{filepath.Join(d.dir, "data")})
	d.person(setup)
	return d
}

func (d *desk) person(script string) {
	d.Helper()
	cmd := exec.CommandContext(d.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = d.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.dir, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		d.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (d *desk) finish(c *Call) {
	f := events.ToolFinished{Changes: c.Finish(d.Context(), d.blobs, secret.Of(token))}
	if c.only != "" {
		f.Wrote = []string{c.only}
	}
	d.apply(f)
}

func (d *desk) command(script string) {
	d.Helper()
	c := d.watch.BeforeCommand(d.Context())
	d.person(script)
	d.finish(c)
}

func (d *desk) write(name, script string) {
	d.Helper()
	c := d.watch.BeforeWrite(d.Context(), name)
	d.person(script)
	d.finish(c)
}

// result returns the files in a line, the patch, and the notes.
func (d *desk) result(others ...history) (summary, patch, notes string) {
	d.Helper()
	c := composer{blobs: d.blobs, others: others, doubts: map[string][]string{}}
	set := Set{Blobs: d.blobs, Changes: Must(c.compose(d.Context(), d.edits))(d)}
	var text strings.Builder
	NoError(d, set.Patch(d.Context(), &text))
	all := append(append(d.gaps(), c.notes()...), changedSince(d.dir, set.Changes)...)
	return fmt.Sprint(Must(set.Files(d.Context()))(d)), text.String(), strings.Join(all, "\n")
}

func TestWhatACommandChangesIsRecorded(t *testing.T) {
	for name, c := range map[string]struct{ setup, command, want, note string }{
		"every kind": {
			"echo a > a; echo b > b; echo c > c; mkdir d; echo d > d/d; : > e",
			"echo -- >> a; rm b; chmod +x c; rm -r d; ln -s a d; printf '\\0' > bin; echo e > e",
			"[changed a (+1 -0) deleted b (+0 -1) added bin (binary) changed c (+0 -0) added d (+1 -0) deleted d/d (+0 -1) changed e (+1 -0)]", "while a command or an assistant ran",
		},
		"same size and time": {"echo a > a; touch -t 200101010000 a", "echo b > a; touch -t 200101010000 a", "[changed a (+1 -1)]", ""},
		"only touched":       {"echo a > a", "touch a; cp a b; mv b a", "[]", ""},
		"ignored and hidden": {"echo out > .gitignore; mkdir data .git", "mkdir out; echo x > out/x; echo x > data/x; echo x > .git/x", "[]", ""},
		"a new ignore rule":  {"mkdir d; echo a > d/a", "echo d > .gitignore", "[added .gitignore (+1 -0)]", ""},
		"a dropped rule":     {"echo .env > .gitignore; echo key > .env", "rm .gitignore", "[deleted .gitignore (+0 -1)]", ""},
		"a secret":           {"echo " + token + " > a", "echo gone > a; echo " + token + " > b", "[]", "A change to a, b is left out: a secret is in it."},
		"a large file":       {"", "head -c 9000000 /dev/zero > big; echo a > a", "[added a (+1 -0)]", "big is left out: larger than 8 MiB"},
		"an outward link":    {"", "ln -s /etc out", "[]", "out is left out"},
		"a pipe":             {"", "mkfifo pipe", "[]", ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, c.setup)
			d.command(c.command)
			got, _, notes := d.result()
			Equal(t, "the files", got, c.want)
			Contains(t, notes, c.note)
			d.blobs.added.Range(func(hash, _ any) bool {
				Lacks(t, string(Must(io.ReadAll(Must(d.blobs.Get(t.Context(), hash.(string)))(t)))(t)), token)
				return true
			})
		})
	}
}

func TestAFloodOfNewFilesDoesNotCrowdOutTheWork(t *testing.T) {
	d := newDesk(t, "mkdir -p z/z; echo a > z/z/old")
	d.command(fmt.Sprintf("mkdir deps; cd deps; seq %d | xargs touch; cd ..; echo b > z/z/old; echo new > new", maxFiles))
	got, _, notes := d.result()
	Contains(t, got, "changed z/z/old", "added new")
	Contains(t, notes, "past the 2000 files")
}

func TestGitSuppliesTheFilesThatItHas(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	d := newDesk(t, fmt.Sprintf(`git init -q; mkdir sub; cd sub; for i in $(seq %d); do echo $i > $i; done
		echo 'crlf text eol=crlf' > .gitattributes; printf 'a\r\n' > crlf
		git add .; git -c user.name=A -c user.email=a@example.com commit -q -m first; echo 9 > 2; touch last`, askGitFrom))
	d.dir = filepath.Join(d.dir, "sub")
	d.watch = NewWatch(d.dir, nil)
	Eventually(t, "the files have settled", func() bool { return newScanner(d.dir, nil, view{}).one("last").get("last").settled() })
	d.command(`echo x > 1; echo x > 2; touch 3; rm 4; printf 'b\r\n' >> crlf`)
	Equal(t, "a committed file is in memory", d.watch.last.files["1"].data != nil, false)
	got, patch, _ := d.result()
	Equal(t, "the files", got, "[changed 1 (+1 -1) changed 2 (+1 -1) deleted 4 (+0 -1) changed crlf (+1 -0)]")
	Contains(t, patch, "-1\n+x\n", "-9\n+x\n")
}

func TestAFileToolIsAnswerableForItsOwnFileAlone(t *testing.T) {
	d := newDesk(t, "echo out > .gitignore")
	d.write("new/a", "mkdir new; echo a > new/a; echo b > b")
	d.write("out/a", "mkdir out; echo a > out/a")
	got, _, notes := d.result()
	Equal(t, "the files", got, "[added new/a (+1 -0)]")
	Equal(t, "the notes", notes, "")
}

func TestAPersonsEditsAreLeftOutOrNamed(t *testing.T) {
	edit := func(name, from, to string) string {
		return fmt.Sprintf("sed s/%s/%s/ %s > x; mv x %[3]s", from, to, name)
	}
	d := newDesk(t, "seq 9 > apart; seq 9 > close; seq 9 > later")
	for _, name := range []string{"apart", "close", "later"} {
		d.write(name, edit(name, "1", "run"))
	}
	d.person(edit("apart", "5", "person") + ";" + edit("close", "run", "person") + ";" + edit("later", "5", "person"))
	d.write("apart", edit("apart", "9", "run"))
	d.write("close", edit("close", "9", "run"))
	got, patch, notes := d.result()
	Equal(t, "the files", got, "[changed apart (+2 -2) changed close (+2 -2) changed later (+1 -1)]")
	Equal(t, "a person's lines in the patch", strings.Count(patch, "+person"), 1)
	Contains(t, notes, fmt.Sprintf(takenOut, "apart"), fmt.Sprintf(mixedIn, "close"), "has changed later since")
}

func TestCallsSideBySideMakeOneChangeInAnyOrder(t *testing.T) {
	d := newDesk(t, "echo 0 > log")
	long := d.watch.BeforeCommand(t.Context())
	d.write("log", "echo 1 >> log")
	d.write("log", "echo 2 >> log")
	d.finish(long)
	d.write("log", "echo 3 >> log")
	for range d.edits {
		d.edits = append(d.edits[1:], d.edits[0])
		got, _, notes := d.result()
		Equal(t, "the files", got, "[changed log (+3 -0)]")
		Lacks(t, notes, "Somebody else")
	}
}

func TestAnotherRunsWorkIsLeftOutOrNamed(t *testing.T) {
	d := newDesk(t, "echo 0 > both")
	other := &desk{T: t, dir: d.dir, watch: NewWatch(d.dir, nil), blobs: d.blobs, history: history{run: "r2"}}
	long := d.watch.BeforeCommand(t.Context())
	other.write("theirs", "echo 1 > theirs")
	other.write("both", "echo theirs >> both")
	other.command("echo 1 > unclear")
	d.person("echo ours >> both")
	d.finish(long)
	got, patch, notes := d.result(other.history)
	Equal(t, "the files", got, "[changed both (+1 -0) added unclear (+1 -0)]")
	Contains(t, patch, " theirs\n+ours\n")
	Contains(t, notes, "Run r2 may have had a hand in unclear:")
}

func TestCallsWithNoRecordAreNamed(t *testing.T) {
	h := history{open: map[string]string{}}
	for _, d := range []events.Data{
		events.ToolStarted{CallID: "c1", Name: "run_command"}, events.ToolFinished{CallID: "c1", Unknown: true},
		events.ToolStarted{CallID: "c2", Name: "write_file"}, events.ToolStarted{CallID: "c2", Name: "write_file"},
		events.ToolFinished{CallID: "c2", Changes: &events.Changes{}},
		events.ToolStarted{CallID: "c3", Name: "write_file"}, events.ToolFinished{CallID: "c3", Wrote: []string{"old.txt"}},
		events.ToolStarted{CallID: "c4", Name: "read_file"}, events.ToolStarted{CallID: "c5", Name: "run_command"}, events.RunEnded{},
	} {
		h.apply(d)
	}
	Contains(t, strings.Join(h.gaps(), "\n"), "writes and commands: old.txt.", "left out: run_command c1, write_file c2, run_command c5.")
}
