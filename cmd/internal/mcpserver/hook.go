package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"example.com/baton"
	"example.com/baton/pkg/handoff"
)

// Hook acts on one event of Claude Code's hooks, and returns what to add to the assistant's context.
//
// A hook cannot make the model call a tool. So before a compaction it saves what the
// transcript shows, and when a session starts or goes on it returns the saved handoff.
func Hook(ctx context.Context, client *baton.Client, workspace, name string, input io.Reader) (string, error) {
	var event struct {
		Name       string `json:"hook_event_name"`
		Transcript string `json:"transcript_path"`
	}
	if err := json.NewDecoder(io.LimitReader(input, handoff.MaxSize)).Decode(&event); err != nil {
		return "", fmt.Errorf("read the hook's JSON from standard input: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	c := call{client: client, workspace: workspace, by: "claude-code"}
	switch event.Name {
	case "PreCompact":
		return "", c.saveTranscript(ctx, name, event.Transcript)
	case "SessionStart":
		saved, err := client.Saved(ctx, workspace, name)
		if errors.Is(err, baton.ErrNotSaved) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		return "Baton has saved work for this workspace. Its recall tool finds the rest.\n\n" + c.warmStart(ctx, saved, handoff.Standard.Tokens()) + "\n", nil
	}
	return "", fmt.Errorf("hook_event_name is %.40q: want PreCompact or SessionStart", event.Name)
}

func (c call) saveTranscript(ctx context.Context, name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("read the transcript: %w", err)
	}
	defer file.Close()
	t, err := readTranscript(file)
	if err != nil {
		return fmt.Errorf("read the transcript %s: %w", path, err)
	}
	_, err = c.save(ctx, baton.Save{Name: name, Update: t.update(c.workspace)})
	return err
}
