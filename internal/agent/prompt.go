package agent

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"example.com/baton/internal/run"
	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

func (t *turn) prompt() (events.Prompt, error) {
	m, b := t.member, t.branch
	s := run.Surroundings{Window: m.provider.ContextWindow, Tools: m.specs, ToolNotes: m.serverInstructions}
	if m.Kind().Converses {
		s.Window = run.AssistantWindow
	} else if s.Window <= 0 {
		s.Window = provider.Window(t.stop.steps, m.model)
	}
	if t.stop.steps.Err() != nil {
		return events.Prompt{}, errStopping
	}
	if drift := workspace.Verify(t.ctx, t.dir(), b.State); len(drift) > 0 {
		s.Drift = workspace.Describe(drift)
	}
	if slices.Contains(m.Agent.Tools, rememberTool) {
		var err error
		if s.Memories, err = t.bus.KV.Memories(t.stop.bus, b.Team, b.Agent); err != nil {
			return events.Prompt{}, err
		}
	}
	s.Instructions = t.instructions(m.Mentions(b))
	if m.WorksOnFiles() || m.Kind().Converses {
		s.Bearings = t.bearings()
	}
	return m.Prompt(b, s), nil
}

func (t *turn) bearings() []string {
	system := fmt.Sprintf("System: %s/%s. Date: %s.", runtime.GOOS, runtime.GOARCH, time.Now().Format(time.DateOnly))
	paths := " Give paths relative to it."
	if t.member.Kind().Converses { // its tools have their own rule
		paths = ""
	}
	if f := t.folder; f != nil { // its path changes with the worker
		return slices.DeleteFunc([]string{
			"Working folder: this run's own copy of the files." + paths,
			system, f.gitBearings(), workspace.Listing(f.dir), f.takeNotice(),
		}, func(line string) bool { return line == "" })
	}
	folder, _ := filepath.Abs(t.dir())
	return append([]string{"Working folder: " + folder + "." + paths, system}, workspace.Bearings(t.ctx, t.dir())...)
}

// instructions reads the files of rules for the paths that the texts mention, but for those that the turn has had.
func (t *turn) instructions(mentions []string) []run.Instructions {
	paths, search := t.member.InstructionFiles()
	if search {
		paths = workspace.FindInstructions(t.dir(), mentions)
	}
	had := t.branch.Turn.Instructed()
	var files []run.Instructions
	for _, path := range paths {
		if slices.Contains(had, path) {
			continue
		}
		text, err := workspace.ReadInstructions(t.dir(), path)
		if err != nil {
			t.log.Warn().Err(err).Str("file", path).Msg("the model cannot be given these instructions")
			text = fmt.Sprintf("(This file could not be loaded: %v)", err)
		}
		files = append(files, run.Instructions{Path: path, Text: text})
	}
	return files
}

// instructionsBefore returns the rules of folders that the latest step has come to, if the action would go on from that step.
func (t *turn) instructionsBefore(action run.Action) []run.Instructions {
	record, _ := action.(run.Record)
	_, triggers := record.Data.(events.Trigger)
	_, asks := action.(run.AskModel)
	if !t.claimed() || t.branch.Turn.Prompt == nil || !asks && !triggers {
		return nil
	}
	touched := t.branch.Turn.Touched()
	if len(touched) == 0 {
		return nil
	}
	return t.instructions(touched)
}
