package transcript

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/baton/internal/assistant"
	. "example.com/baton/internal/testkit"
)

var kindNames = map[Kind]string{Request: "request", Reply: "reply", Plan: "plan", Todos: "todos", Edit: "edit", Command: "command", Started: "started",
	Noted: "noted", HandedOff: "handed off", Restarted: "restarted", Compaction: "compaction", Failure: "failure"}

func describe(s Session) string {
	var text strings.Builder
	for _, step := range s.Steps {
		switch step.Kind {
		case 0:
		case Command:
			fmt.Fprintf(&text, "command %s: %d %s\n", step.Text, step.ExitCode, strings.TrimSpace(step.Output))
		case Todos:
			fmt.Fprintln(&text, "todos", step.Todos)
		default:
			fmt.Fprintln(&text, strings.TrimSpace(kindNames[step.Kind]+" "+step.Text))
		}
	}
	return text.String()
}

func TestEachAssistantsTranscript(t *testing.T) {
	for _, a := range assistant.All {
		t.Run(a.Name, func(t *testing.T) {
			recorded := string(Must(os.ReadFile("testdata/" + a.Name + ".jsonl"))(t))
			want := string(Must(os.ReadFile("testdata/" + a.Name + ".txt"))(t))
			fromWindows := "\ufeff" + strings.ReplaceAll(recorded, "\n", "\r\n")
			for _, text := range []string{recorded, fromWindows, recorded + `[1]` + "\n" + `{"type":7}` + "\n" + `{"type":"user","mess`} {
				s := Must(Read(a, strings.NewReader(text)))(t)
				Equal(t, "steps", describe(s), want)
				Equal(t, "id", s.ID, "s1")
			}

			// A hook counts the steps that it has saved, so a longer transcript must start with the same ones.
			whole, head := Must(Read(a, strings.NewReader(recorded)))(t), ""
			for line := range strings.Lines(recorded) {
				head += line
				part, _ := Read(a, strings.NewReader(head))
				for i, step := range part.Steps {
					if later := whole.Steps[i]; later.Kind != 0 && (later.Kind != step.Kind || later.Text != step.Text) {
						t.Fatalf("step %d is %v, and later %v", i, step, later)
					}
				}
			}
			if _, err := Read(a, strings.NewReader(`{"some":"other format"}`)); !errors.Is(err, ErrUnknownFormat) {
				t.Errorf("another format gives %v", err)
			}
		})
	}
}

func TestWhatIsLeftOfACallOrAMessage(t *testing.T) {
	const (
		migrate    = `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"migrate"}}]}}` + "\n"
		background = `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"serve","run_in_background":true}}]}}` + "\n"
		question   = `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"AskUserQuestion"}]}}` + "\n"
		result     = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c","content":"ok"}]},"toolUseResult":{"answers":{"Header?":"None"}}}`
		codexCall  = `{"type":"event_msg","payload":{"type":"item_completed"}}` + "\n" +
			`{"type":"response_item","payload":{"type":"function_call","name":"exec_command","call_id":"c","arguments":"{\"cmd\":\"migrate\"}"}}` + "\n"
		geminiCall = `{"type":"gemini","toolCalls":[{"id":"c","name":"run_shell_command","status":"scheduled","args":{"command":"migrate"}}]}` + "\n"
	)
	for _, c := range []struct{ assistant, records, want string }{
		{"claude", migrate, "started migrate"},
		{"claude", migrate + result, "command migrate: 0 ok"},
		{"claude", background + result, "started serve"},
		{"claude", question + result, `request In answer to "Header?": None`},
		{"claude", `{"type":"user","message":{"content":"Sort them.<system-reminder>Be brief</system-reminder>"}}`, "request Sort them."},
		{"codex", codexCall, "started migrate"},
		{"codex", codexCall + `{"type":"response_item","payload":{"type":"function_call_output","call_id":"c"}}`, ""},
		{"gemini", geminiCall + geminiCall, "started migrate"},
		{"gemini", geminiCall + strings.Replace(geminiCall, "scheduled", "cancelled", 1), ""},
	} {
		s := Must(Read(Must(assistant.Named(c.assistant))(t), strings.NewReader(c.records)))(t)
		Equal(t, c.records, strings.TrimSpace(describe(s)), c.want)
	}
}

func TestAPatchStartsInTheFolderThatItsShellEnters(t *testing.T) {
	input := `{"command": "cd 'my src' && apply_patch <<'P'\n*** Begin Patch\n*** Delete File: a.py\n*** End Patch\nP"}`
	Equal(t, "paths", strings.Join(Written("Bash", []byte(input)), ","), filepath.Join("my src", "a.py"))
}

func TestFindKeepsToTheWorkspace(t *testing.T) {
	home, top := t.TempDir(), Must(filepath.EvalSymlinks(t.TempDir()))(t)
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": home + "/elsewhere", "GEMINI_CLI_HOME": ""} {
		t.Setenv(name, value)
	}
	shop := filepath.Join(top, "shop")
	for _, file := range []string{"shop/.git/HEAD", "shop/src/a", "shop/vendored/.git/HEAD", "shop-two/.git/HEAD"} {
		WriteFile(t, top, file, "ref: refs/heads/main\n")
	}
	age := 0
	record := func(name, content string) string {
		age++
		path, when := WriteFile(t, home, name, content), time.Now().Add(-time.Duration(age)*time.Hour)
		NoError(t, os.Chtimes(path, when, when))
		return path
	}
	claude := func(dir string) string {
		return record(".claude/projects/"+notAlphanumeric.ReplaceAllString(dir, "-")+"/s.jsonl", fmt.Sprintf("{\"type\":\"queue-operation\"}\n{\"cwd\":%q}", dir))
	}
	codex := func(id, source string) string {
		return record("elsewhere/sessions/2027/01/02/rollout-"+id+".jsonl", fmt.Sprintf(`{"type":"session_meta","payload":{"cwd":%q,"source":%s}}`, shop, source))
	}
	claude(shop + "-two")
	claude(filepath.Join(shop, "vendored"))
	codex("helper", `{"subagent":"review"}`)
	WriteFile(t, home, ".gemini/tmp/shop/.project_root", shop)
	want := []string{codex("own", `"cli"`), claude(filepath.Join(shop, "src")), record(".gemini/tmp/shop/chats/session-1.jsonl", `{"kind":"main"}`)}
	want = append(want, record(".gemini/tmp/unmarked/chats/session-2.jsonl", fmt.Sprintf(`{"projectHash":"%x"}`, sha256.Sum256([]byte(shop)))))
	since := time.Now().Add(-time.Duration(age)*time.Hour - time.Minute)
	claude(shop)

	var got []string
	for file := range Find(shop, since) {
		got = append(got, file.Path)
	}
	Equal(t, "found", strings.Join(got, "\n"), strings.Join(want, "\n"))
}
