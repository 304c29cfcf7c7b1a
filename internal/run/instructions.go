package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// Instructions is a file of the repository with rules for whoever works in it.
type Instructions struct {
	Path string // relative to the workspace
	Text string
}

// workspaceTools are the tools whose agents work on the repository.
var workspaceTools = []string{"read_file", "list_files", "file_exists", "search_files", "write_file", "edit_file", "append_file", "run_command"}

// WorksOnFiles reports whether the agent has a file or command tool.
func (r Rules) WorksOnFiles() bool {
	return slices.ContainsFunc(r.Agent.Tools, func(name string) bool { return slices.Contains(workspaceTools, name) })
}

// InstructionFiles returns the files of rules that the team file names for the agent.
// With search set it names none, and the usual files are to be looked for.
func (r Rules) InstructionFiles() (named []string, search bool) {
	switch {
	case r.Agent.Instructions != nil:
		return r.Agent.Instructions, false
	case r.Kind().Converses: // it finds the usual files itself
		return r.Team.Instructions, false
	case !r.WorksOnFiles():
		return nil, false
	}
	return r.Team.Instructions, r.Team.Instructions == nil
}

// Mentions returns the texts that tell in which folders b's turn is about to work.
func (r Rules) Mentions(b *Branch) []string {
	s := b.State
	return slices.Concat(b.Progress.Instructions, r.Owns(b), s.Evidence.Written, s.ImportantFiles, s.NextSteps, []string{s.Task})
}

// Touched returns the texts that tell in which folders the turn's latest step worked.
func (t *Turn) Touched() []string {
	step := t.lastStep()
	if step == nil || t.Trigger != nil {
		return nil
	}
	var texts []string
	for _, c := range step.Calls {
		if c.Result == nil || !slices.Contains(workspaceTools, c.Name) {
			continue
		}
		texts = append(texts, c.Result.Wrote...)
		if ran := c.Result.Command; ran != nil {
			texts = append(texts, ran.Cwd, ran.Command)
		} else {
			texts = append(texts, c.path())
		}
	}
	return texts
}

// Instructed returns the files of rules that the turn's model has been given.
func (t *Turn) Instructed() []string {
	var paths []string
	if t.Prompt != nil {
		paths = slices.Clone(t.Prompt.Instructions)
	}
	for _, advice := range t.instructions {
		paths = append(paths, advice.Files...)
	}
	return paths
}

// Instruct returns the advice that gives the model the rules of folders that it has just come to.
func (b *Branch) Instruct(found []Instructions) events.TurnAdvised {
	room := b.budget(b.Turn.Prompt.Window, 0.1)
	return events.TurnAdvised{Kind: events.InstructionsAdvice, Files: pathsOf(found),
		Text: instructionsText(found, room) + "\n\nIf a change that you have made breaks these rules, mend it."}
}

// instructionsText renders files within the room. Short files stay whole, and long ones share what they leave.
func instructionsText(files []Instructions, room int) string {
	const least, most = 60, 10_000
	room = min(room, most)
	bySize := slices.SortedStableFunc(slices.Values(files), func(a, b Instructions) int { return cmp.Compare(len(a.Text), len(b.Text)) })
	shown := map[string]string{}
	for i, f := range bySize {
		head, tail, cut := handoff.Clip(strings.TrimSpace(f.Text), max(least, room/(len(files)-i)))
		if cut {
			head += fmt.Sprintf("\n[… the middle is left out: read %s for it …]\n%s", f.Path, tail)
		}
		shown[f.Path] = head
		room -= handoff.EstimateTokens(head)
	}
	text := "# The repository's instructions\nFollow them. A file in a folder holds for all below that folder, and wins over one further up. The task and its constraints win over all."
	for _, f := range files {
		text += fmt.Sprintf("\n\n<instructions file=%q>\n%s\n</instructions>", f.Path, shown[f.Path])
	}
	return text
}

func pathsOf(files []Instructions) []string {
	var paths []string
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return paths
}
