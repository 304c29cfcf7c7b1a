package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"example.com/baton/internal/linediff"
	"example.com/baton/pkg/events"
)

// A Call is a use of one of the program's own tools, as far as it has got. It is news each time that it changes.
type Call struct {
	Ref string // the program's id for it
	// Name is that of the built-in tool which does the same, if one does. Arguments is a JSON object.
	Name, Arguments string

	Command string   // set if it runs one
	Writes  []string // relative to the folder, if they are in it
	Appends bool     // set if it only adds to the end of one file

	Done, Failed bool
	ExitCode     int
	Output       string // of an edit, its diff
}

// builtIn names a call by its kind, so that one rule of approval holds for any agent.
var builtIn = map[sdk.ToolKind]string{
	sdk.ToolKindExecute: "run_command", sdk.ToolKindRead: "read_file", sdk.ToolKindSearch: "search_files",
	sdk.ToolKindEdit: "edit_file", sdk.ToolKindDelete: "edit_file", sdk.ToolKindMove: "edit_file",
}

// toolCall is all that the program has said of a call.
type toolCall struct {
	ToolCallID          sdk.ToolCallId
	Name, Title         string
	Kind                sdk.ToolKind
	Status              sdk.ToolCallStatus
	RawInput, RawOutput json.RawMessage
	Locations           []sdk.ToolCallLocation
	Content             []sdk.ToolCallContent
	Meta                struct {
		IsMCP    bool                  `json:"is_mcp_tool_call"`
		Terminal struct{ Data string } `json:"terminal_output_delta"`
	} `json:"_meta"`

	diffs    []sdk.ToolCallContentDiff // kept when later content replaces them
	printed  string
	heralded bool
}

// merged applies any of the protocol's messages about a call. Each has only the fields that change.
func (p *Program) merged(change any) *toolCall {
	fields, _ := json.Marshal(change) // it was decoded from JSON
	var given toolCall
	_ = json.Unmarshal(fields, &given) // a field of another form is left out
	c := cmp.Or(p.calls[given.ToolCallID], &toolCall{})
	p.calls[given.ToolCallID], c.Content, c.Locations = c, nil, slices.Clone(c.Locations)
	_ = json.Unmarshal(fields, c)
	c.printed += given.Meta.Terminal.Data
	var diffs []sdk.ToolCallContentDiff
	for _, part := range c.Content {
		if part.Diff != nil {
			diffs = append(diffs, *part.Diff)
		}
	}
	if len(diffs) > 0 {
		c.diffs = diffs
	}
	return c
}

func (p *Program) changed(change any) {
	c := p.merged(change)
	// A call may be announced while its model still writes the arguments.
	unfinished := c.Status == sdk.ToolCallStatusPending && len(c.RawInput) > 0 && !c.hasInput()
	switch {
	case p.isBatons(c) && !c.heralded:
		c.heralded = true
		select {
		case p.heralds <- struct{}{}:
		default:
		}
	case !unfinished && !p.skips(c) && c.Title+c.Name != "":
		p.inbox.put(c.summary(p.config.Dir))
	}
	if c.done() {
		delete(p.calls, c.ToolCallID)
	}
}

func (c *toolCall) done() bool {
	return c.Status == sdk.ToolCallStatusCompleted || c.Status == sdk.ToolCallStatusFailed
}

func (c *toolCall) hasInput() bool {
	var input map[string]any
	_ = json.Unmarshal(c.RawInput, &input)
	delete(input, "cwd")
	return len(input) > 0
}

func (c *toolCall) kind() sdk.ToolKind {
	if c.Meta.IsMCP { // Codex calls those commands
		return sdk.ToolKindOther
	}
	return c.Kind
}

// skips reports whether a call is of Baton's tools, which the MCP server reports, or only looks for tools.
func (p *Program) skips(c *toolCall) bool { return c.Name == "ToolSearch" || p.isBatons(c) }

// isBatons knows how each program spells the name of one of Baton's tools.
func (p *Program) isBatons(c *toolCall) bool {
	if builtIn[c.kind()] != "" {
		return false
	}
	server := p.config.Server
	return slices.ContainsFunc(p.config.Tools, func(tool events.ToolSpec) bool {
		spellings := []string{"mcp__" + server + "__" + tool.Name, server + ": " + tool.Name, server + "_" + tool.Name, server + "/" + tool.Name}
		return slices.Contains(spellings, cmp.Or(c.Name, c.Title)) || strings.HasPrefix(string(c.ToolCallID), "mcp_"+server+"_"+tool.Name+"__")
	})
}

func (c *toolCall) summary(dir string) Call {
	title, _, _ := strings.Cut(c.Title, "(")
	call := Call{
		Ref: string(c.ToolCallID), Name: cmp.Or(builtIn[c.kind()], c.Name, events.Shorten(strings.TrimSpace(title), 60), "tool"),
		Done: c.done(), Failed: c.Status == sdk.ToolCallStatusFailed, Output: c.output(),
	}
	paths := c.paths(dir)
	var arguments any = c.RawInput
	switch {
	case call.Name == builtIn[sdk.ToolKindExecute]:
		call.Command, call.ExitCode = c.command(), c.exitCode()
		call.Failed = call.Failed || call.ExitCode != 0
		arguments = map[string]string{"command": call.Command}
	case call.Name == builtIn[sdk.ToolKindEdit] && len(paths) > 0:
		diff := c.diff(dir)
		call.Writes = paths
		call.Appends = len(paths) == 1 && len(c.diffs) == 1 && appends(dir, c.diffs[0])
		if !call.Failed {
			call.Output = cmp.Or(diff, call.Output)
		}
		arguments = struct {
			Path string `json:"path"`
			Diff string `json:"diff,omitempty"`
		}{strings.Join(paths, ", "), diff}
	case call.Name == builtIn[sdk.ToolKindRead] && len(paths) > 0 && !c.hasInput():
		arguments = map[string]string{"path": paths[0]}
	case !c.hasInput():
		arguments = map[string]string{"title": c.Title}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(arguments) // strings, or JSON that was decoded
	call.Arguments = strings.TrimSpace(text.String())
	return call
}

func (c *toolCall) command() string {
	var asText struct{ Command string }
	var asWords struct{ Command []string }
	_, _ = json.Unmarshal(c.RawInput, &asText), json.Unmarshal(c.RawInput, &asWords) // at most one fits
	if words := asWords.Command; len(words) == 3 && (words[1] == "-c" || words[1] == "-lc") {
		return words[2]
	}
	return cmp.Or(asText.Command, strings.Join(asWords.Command, " "), c.Title)
}

func (c *toolCall) exitCode() int {
	var out struct {
		ExitCode int `json:"exit_code"`
		Metadata struct{ Exit int }
	}
	_ = json.Unmarshal(c.RawOutput, &out)
	var said int
	if c.Status == sdk.ToolCallStatusFailed {
		said = 1
		_, _ = fmt.Sscanf(c.output(), "Exit code %d", &said)
	}
	return cmp.Or(out.ExitCode, out.Metadata.Exit, said)
}

func (c *toolCall) output() string {
	var raw string
	_ = json.Unmarshal(c.RawOutput, &raw)
	var texts []string
	for _, part := range c.Content {
		if part.Content != nil && part.Content.Content.Text != nil {
			texts = append(texts, part.Content.Content.Text.Text)
		}
	}
	return cmp.Or(raw, c.printed, strings.Join(texts, "\n"))
}

func (c *toolCall) paths(dir string) (paths []string) {
	for _, d := range c.diffs {
		paths = append(paths, relative(dir, d.Path))
	}
	for _, l := range c.Locations {
		paths = append(paths, relative(dir, l.Path))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (c *toolCall) diff(dir string) (text string) {
	for _, d := range c.diffs {
		text += fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n%s", relative(dir, d.Path), linediff.Hunks(*cmp.Or(d.OldText, new("")), d.NewText))
	}
	return text
}

// appends reports whether a diff, which may be of a part of its file, keeps all that the file has in front.
func appends(dir string, d sdk.ToolCallContentDiff) bool {
	now, _ := os.ReadFile(filepath.Join(dir, relative(dir, d.Path))) // a new file is empty
	old := cmp.Or(*cmp.Or(d.OldText, new("")), string(now))
	return strings.HasSuffix(string(now), old) && strings.HasPrefix(d.NewText, old)
}

func relative(dir, path string) string {
	if inside, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(inside) {
		path = inside
	}
	return filepath.ToSlash(path)
}
