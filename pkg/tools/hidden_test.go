package tools_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	. "example.com/baton/internal/testkit"
)

const (
	aKey     = "sk-4f9/Zq81LmXw"
	aLongKey = "BEGIN 7c1d\nAb3dEf9h\nEND"
)

func utf16(text string) string {
	return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
}

func TestAChangeKeepsWhatWasHidden(t *testing.T) {
	for name, file := range map[string]func(value string) string{
		"CRLF and a mark":         func(v string) string { return "\ufeffa = 1\r\nb = " + v + "\r\n" },
		"mixed line ends":         func(v string) string { return "x\r\ny\nb = " + v + "\r\nz\n" },
		"CR":                      func(v string) string { return "x\rb = " + v + "\r" },
		"UTF-16":                  func(v string) string { return utf16("é\r\nb = " + v + "\r\n") },
		"Latin-1":                 func(v string) string { return "caf\xe9\nna\xefve b = " + v + "\n" },
		"lines that look alike":   func(v string) string { return "\xe9\n\xe8\nb = " + v + "\n" },
		"a secret":                func(v string) string { return "key: " + aKey + "\nb = " + v + "\n" },
		"a secret in the line":    func(v string) string { return "key=" + aKey + " b = " + v },
		"a secret behind escapes": func(v string) string { return `{"k": "BEGIN 7c1d\nAb3dEf9h\nEND"}` + "\nb = " + v },
		"a secret of many lines":  func(v string) string { return strings.ReplaceAll(aLongKey+"\nb = "+v+"\n", "\n", "\r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			env := workspace(t, "f", file("old"))
			env.Secrets, env.Seen = []string{aKey, aLongKey}, map[string]string{}
			shown := call(env, "read_file", args{"path": "f"}).Text
			if strings.Contains(shown, "Zq81") || strings.Contains(shown, "Ab3d") {
				t.Fatalf("the read shows a secret: %q", shown)
			}
			wantSuccess(t, call(env, "write_file", args{"path": "f", "content": strings.Replace(shown, "old", "new", 1)}))
			wantFile(t, env, "f", file("new"))
			wantSuccess(t, call(env, "edit_file", args{"path": "f", "old": "new", "new": "newer"}))
			wantFile(t, env, "f", file("newer"))
			shown = call(env, "read_file", args{"path": "f"}).Text
			wantSuccess(t, call(env, "edit_file", args{"path": "f", "old": shown, "new": strings.Replace(shown, "newer", "last", 1)}))
			wantFile(t, env, "f", file("last"))
		})
	}
}

func TestAnAppendTakesTheFormOfTheFile(t *testing.T) {
	env := workspace(t, "dos", "a\r\n", "wide", utf16("a\r\n"), "old", "caf\xe9\n")
	for name, want := range map[string]string{"dos": "a\r\nb\r\n", "wide": utf16("a\r\nb\r\n"), "old": "caf\xe9\nb\n", "new": "b\n"} {
		wantSuccess(t, call(env, "append_file", args{"path": name, "content": "b\n"}))
		wantFile(t, env, name, want)
	}
}

func TestAChangeThatWouldLoseWhatWasHiddenIsRefused(t *testing.T) {
	const file = "key: " + aKey + "\ncaf\xe9\n"
	env := workspace(t, "f", file)
	env.Secrets = []string{aKey}
	wantError(t, call(env, "write_file", args{"path": "f", "content": "key: TODO\ncaf\uFFFD\n"}), "stands for a secret")
	wantError(t, call(env, "write_file", args{"path": "f", "content": "key: [redacted]\ncafé\n"}), "bytes that are not UTF-8")
	wantError(t, call(env, "edit_file", args{"path": "f", "old": "key: [red", "new": "k: [red"}), "stands for a secret")
	wantError(t, call(env, "append_file", args{"path": "f", "content": "again: [redacted]\n"}), "stands for a secret")
	wantFile(t, env, "f", file)
	wantSuccess(t, call(env, "edit_file", args{"path": "f", "old": "key: [redacted]\n", "new": ""}))
	wantFile(t, env, "f", "caf\xe9\n")
}

func TestRewritingLeavesUntouchedLinesByteForByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	env := workspace(t)
	env.Secrets = []string{aKey}
	for range 300 {
		var lines []string
		for i := range 1 + random.IntN(8) {
			lines = append(lines, fmt.Sprintf("<%d> %s%s", i, []string{"", "\xe9", "\xe8\xff", aKey, "é"}[random.IntN(5)], []string{"\n", "\r\n"}[random.IntN(2)]))
		}
		file, changed := strings.Join(lines, ""), fmt.Sprintf("<%d>", random.IntN(len(lines)))
		put(t, env, "f", file)
		shown := call(env, "read_file", args{"path": "f"}).Text
		wantSuccess(t, call(env, "write_file", args{"path": "f", "content": strings.Replace(shown, changed, "new", 1)}))
		wantFile(t, env, "f", strings.Replace(file, changed, "new", 1))
	}
}

func TestAFileThatWasReadInPartIsNotOverwritten(t *testing.T) {
	file := strings.Repeat("123456789\n", 10)
	env := workspace(t, "f", file, "minified", strings.Repeat("x", 500))
	env.Seen, env.Fits = map[string]string{}, func(text string) bool { return len(text) < 85 }
	overwrite := args{"path": "f", "content": "short\n"}
	wantText(t, call(env, "read_file", args{"path": "f"}), file[:40]+"[lines 1-4 of 10; go on with offset 5]")
	wantError(t, call(env, "write_file", overwrite), "read on from offset 5")
	wantText(t, call(env, "read_file", args{"path": "f", "offset": 9}), file[:20])
	wantSuccess(t, call(env, "append_file", args{"path": "f", "content": "end\n"}))
	wantSuccess(t, call(env, "edit_file", args{"path": "f", "old": "end", "new": "END"}))
	wantError(t, call(env, "write_file", overwrite), "read on from offset 5")
	wantText(t, call(env, "read_file", args{"path": "f", "offset": 5}), file[:60]+"END\n")
	wantSuccess(t, call(env, "write_file", overwrite))

	wantSuccess(t, call(env, "read_file", args{"path": "minified"}))
	wantError(t, call(env, "write_file", args{"path": "minified", "content": "x"}), "only a part")
	NoError(t, os.Remove(filepath.Join(env.Dir, "minified")))
	wantSuccess(t, call(env, "write_file", args{"path": "minified", "content": "x"}))
}

func TestTheMarkOfACutIsNotWritten(t *testing.T) {
	env := workspace(t, "f", "a\nb\n")
	for _, mark := range []string{"[lines 1-4 of 10; go on with offset 5]", "[12 bytes left out]", `[… 9 bytes left out: recall with call_id "c" and offset 4 reads on …]`} {
		text := "a\n" + mark + "\nb\n"
		wantError(t, call(env, "write_file", args{"path": "f", "content": text}), "were not shown")
		wantError(t, call(env, "append_file", args{"path": "copy", "content": text}), "were not shown")
		wantError(t, call(env, "edit_file", args{"path": "f", "old": "a", "new": text}), "were not shown")
	}
	wantFile(t, env, "f", "a\nb\n")
}

func TestACopyOfWhatWasHiddenIsRefused(t *testing.T) {
	env := workspace(t, "secret", "a = 1\nkey: "+aKey+"\n", "old", "caf\xe9\n", "manual", "It shows [redacted].\n")
	env.Secrets, env.Seen = []string{aKey}, map[string]string{}
	shown := func(name string) string { return call(env, "read_file", args{"path": name}).Text }
	wantError(t, call(env, "write_file", args{"path": "copy", "content": shown("secret")}), "is not what secret holds")
	wantError(t, call(env, "append_file", args{"path": "copy", "content": shown("old")}), "is not what old holds")
	wantSuccess(t, call(env, "write_file", args{"path": "copy", "content": shown("manual")}))
	wantFile(t, env, "copy", "It shows [redacted].\n")
}
