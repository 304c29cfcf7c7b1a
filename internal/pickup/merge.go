package pickup

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/baton/internal/saved"
	"example.com/baton/internal/secret"
	"example.com/baton/internal/transcript"
	"example.com/baton/pkg/handoff"
)

// The titles of the notes that come from transcripts.
const (
	requestTitle = "The user said"
	replyTitle   = "The assistant said"
	planTitle    = "The assistant's plan"
	outputTitle  = "Command output"
	startedTitle = "Started, with its outcome unknown"
)

// mostNotes bounds a state that is saved after every turn.
var mostNotes = map[string]int{requestTitle: 200, replyTitle: 30, planTitle: 1, outputTitle: 3, startedTitle: 3}

// rule marks a request that is likely to hold long after it was made.
var rule = regexp.MustCompile(`(?i)\b(never|always|must|do not|don['’]?t|avoid|only use|from now on|remember|make sure)\b`)

const (
	mostCommands = 10
	mostOldRules = 100 // requests that are kept on top of the latest
	mostSessions = 100

	// In bytes. What is longer is mostly pasted output.
	longestText    = 16 << 10
	longestCommand = 500
	longestOutput  = 600
)

// merge adds the steps of a session that the entry lacks, and returns the task that they state, if any.
func (d Desk) merge(e saved.Entry, s transcript.Session) (_ saved.Entry, task string) {
	steps := sinceRestart(s.Steps[min(stepsTaken(e, s), len(s.Steps)):])
	state := e.State
	// The summary is the last reply, until the assistant writes one.
	ownSummary := state.Summary != "" && !slices.Contains(state.Notes, handoff.Note{Title: replyTitle, Text: state.Summary})
	handedOff := lastIndex(steps, is(transcript.HandedOff, transcript.Restarted))
	if handedOff < 0 && len(steps) > 0 {
		state.Reason = ""
	}
	var u handoff.Update
	var todos []transcript.Todo
	note := func(title, text string) { u.Notes = append(u.Notes, handoff.Note{Title: title, Text: text}) }
	for i, step := range steps {
		switch step.Kind {
		case transcript.Request:
			e.Open, u.Reason = true, ""
			if !strings.HasPrefix(step.Text, promptStart) {
				note(requestTitle, step.Text)
			}
		case transcript.Reply:
			note(replyTitle, step.Text)
			u.Reason = ""
			if !ownSummary {
				u.Summary = step.Text
			}
		case transcript.Plan:
			note(planTitle, step.Text)
		case transcript.Todos:
			e.Open = false
			if i > handedOff {
				todos = step.Todos
			}
		case transcript.HandedOff, transcript.Restarted:
			e.Open = false
		case transcript.Failure:
			e.Open, u.Reason = true, s.Assistant.Title+" was cut off in mid-turn: "+d.clean(step.Text, longestCommand)
		case transcript.Edit:
			if name := d.local(s, step.Text); name != "" && !slices.Contains(u.ImportantFiles, name) {
				u.ImportantFiles = append(u.ImportantFiles, name)
			}
		}
	}
	u.Completed, u.Pending = d.sorted(todos)
	var outputs []handoff.Note
	state.Evidence, outputs = d.observed(state.Evidence, steps, u.ImportantFiles)
	u.Notes = append(u.Notes, outputs...)

	// Looking for secrets is slow, so only in what is kept.
	u.Notes, u.Summary = thinned(u.Notes), d.clean(u.Summary, longestText)
	for i, n := range u.Notes {
		u.Notes[i].Text = d.clean(n.Text, longestText)
	}
	notes := slices.DeleteFunc(slices.Clone(state.Notes), func(n handoff.Note) bool {
		return n.Title == startedTitle && slices.ContainsFunc(steps, func(step transcript.Step) bool {
			return step.Kind == transcript.Command && n == d.started(step)
		})
	})
	notes = append(notes, u.Notes...)
	e.State, _ = state.Merge(u, s.Assistant.Title, 0) // only retiring can fail
	e.State.Notes = thinned(notes)
	e.Sessions = withSession(e.Sessions, saved.Session{ID: sessionID(s), Steps: len(s.Steps), Ahead: s.Ahead})
	return e, d.clean(taskOf(steps), longestText)
}

// sorted splits a to-do list. Pending is nil only if there is no list, so that a list with nothing open clears it.
func (d Desk) sorted(todos []transcript.Todo) (completed, pending []string) {
	if len(todos) > 0 {
		pending = []string{}
	}
	for _, todo := range todos {
		if todo.Done {
			completed = append(completed, d.clean(todo.Text, longestCommand))
		} else {
			pending = append(pending, d.clean(todo.Text, longestCommand))
		}
	}
	return completed, pending
}

// observed adds the latest commands and the files that were written to the evidence, which has no place for output.
func (d Desk) observed(e handoff.Evidence, steps []transcript.Step, written []string) (_ handoff.Evidence, outputs []handoff.Note) {
	commands := slices.DeleteFunc(slices.Clone(steps), func(step transcript.Step) bool { return step.Kind != transcript.Command })
	for _, step := range latest(commands, mostCommands) {
		ran := handoff.Command{Command: d.clean(step.Text, longestCommand), ExitCode: step.ExitCode}
		e.Commands = latest(append(slices.Clip(e.Commands), ran), mostCommands)
		if output := d.clean(step.Output, longestOutput); output != "" {
			outputs = append(outputs, handoff.Note{Title: outputTitle, Text: fmt.Sprintf("`%s` ended with exit code %d:\n%s", ran.Command, ran.ExitCode, output)})
		}
	}
	for _, step := range steps {
		if step.Kind == transcript.Started {
			outputs = append(outputs, d.started(step))
		}
	}
	for _, name := range written {
		if !slices.Contains(e.Written, name) {
			e.Written = append(slices.Clip(e.Written), name)
		}
	}
	return e, outputs
}

// started is the note of a command, which stays until the command has a result.
func (d Desk) started(command transcript.Step) handoff.Note {
	return handoff.Note{Title: startedTitle, Text: "`" + d.clean(command.Text, longestCommand) + "`"}
}

// sinceRestart leaves out what belongs to a task that the assistant dropped. The request that led to the new one stays.
func sinceRestart(steps []transcript.Step) []transcript.Step {
	restart := lastIndex(steps, is(transcript.Restarted))
	return steps[max(0, lastIndex(steps[:restart+1], is(transcript.Request))):]
}

// thinned keeps the latest notes of each of the transcripts' titles, and all the others. A note that is repeated counts as said last.
func thinned(notes []handoff.Note) (kept []handoff.Note) {
	count, seen := map[string]int{}, map[handoff.Note]bool{}
	for _, n := range slices.Backward(notes) {
		most, bounded := mostNotes[n.Title]
		if n.Title == requestTitle && count[n.Title] >= most && rule.MatchString(n.Text) {
			most += mostOldRules
		}
		if !bounded || !seen[n] && count[n.Title] < most {
			count[n.Title]++
			kept, seen[n] = append(kept, n), true
		}
	}
	slices.Reverse(kept)
	return kept
}

func withSession(sessions []saved.Session, s saved.Session) []saved.Session {
	sessions = slices.Clone(sessions)
	if i := slices.IndexFunc(sessions, func(old saved.Session) bool { return old.ID == s.ID }); i >= 0 {
		sessions[i] = s
		return sessions
	}
	return latest(append(sessions, s), mostSessions)
}

func latest[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

// clean takes the secrets out of a text, and then its middle if it has more than limit bytes.
func (d Desk) clean(text string, limit int) string {
	const margin = 4 << 10 // wider than a secret, so that none is cut in two before it is looked for
	text = shortened(strings.TrimSpace(text), limit+2*margin)
	return shortened(secret.RedactLikely(d.secrets.Redact(d.store.Redact(text))), limit)
}

func shortened(text string, limit int) string {
	const mark = " … "
	if len(text) <= limit {
		return text
	}
	half := (limit - len(mark)) / 2
	return strings.ToValidUTF8(text[:half]+mark+text[len(text)-half:], "")
}

// local returns the path of a session's file within the workspace, or "" if it lies outside.
func (d Desk) local(s transcript.Session, path string) string {
	return Within(d.dir, cmp.Or(s.Dir, d.dir), path)
}

// Within returns where a path, as it is meant in the folder from, lies in a workspace, or "" if it lies outside.
// It follows links as far as the path exists.
func Within(workspace, from, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(from, path)
	}
	existing, rest := filepath.Clean(path), ""
	for existing != filepath.Dir(existing) {
		if resolved, err := filepath.EvalSymlinks(existing); err == nil {
			existing = resolved
			break
		}
		existing, rest = filepath.Dir(existing), filepath.Join(filepath.Base(existing), rest)
	}
	name, err := filepath.Rel(workspace, filepath.Join(existing, rest))
	if err != nil || name == "." || !filepath.IsLocal(name) {
		return ""
	}
	return filepath.ToSlash(name)
}
