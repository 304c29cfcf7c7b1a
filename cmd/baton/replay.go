package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
)

func replayCommand(bus *cli.Bus) *cobra.Command {
	var asJSON, withPrompts bool
	cmd := &cobra.Command{
		Use:   "replay [RUN]",
		Short: "Rebuild the run index and shared state from the log, or retell one run",
		Long: `Fold the log again: rebuild the run index and the shared state, and requeue open work
that has no delivery to come. It calls no model and no tool, and is safe beside live daemons.
With a run, do that for it alone, and tell its story step by step.`,
		Example: "  baton replay\n  baton replay r1\n  baton replay r1 --prompts",
		Args:    cobra.MaximumNArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			switch {
			case len(args) == 1:
				return retell(cmd, c, args[0], withPrompts, asJSON)
			case withPrompts:
				return errors.New("--prompts needs a run: baton replay RUN --prompts")
			}
			replayed, err := c.Replay(cmd.Context(), baton.Replay{Progress: func(seq, last uint64) {
				if last > 0 {
					term.Printf(cmd.ErrOrStderr(), "Read the log up to event %d of %d.\n", seq, last)
				}
			}})
			switch {
			case err != nil:
				return err
			case asJSON:
				return cli.PrintJSON(cmd.OutOrStdout(), replayed)
			}
			printReplayed(cmd.OutOrStdout(), replayed)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&withPrompts, "prompts", false, "show exactly what each model was sent")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what was mended as JSON, and for a run its status and events")
	return cmd
}

func retell(cmd *cobra.Command, c *baton.Client, id string, withPrompts, asJSON bool) (err error) {
	var story struct {
		baton.Replayed
		Status  baton.Status   `json:"status"`
		Events  []baton.Event  `json:"events"`
		Prompts []baton.Prompt `json:"prompts,omitzero"`
	}
	if story.Events, err = c.Events(cmd.Context(), id); err != nil {
		return err
	}
	if story.Replayed, err = c.Replay(cmd.Context(), baton.Replay{Run: id}); err != nil {
		return err
	}
	if story.Status, err = c.Status(cmd.Context(), id); err != nil {
		return err
	}
	if withPrompts {
		story.Prompts = baton.Prompts(story.Events)
	}
	if asJSON {
		return cli.PrintJSON(cmd.OutOrStdout(), story)
	}
	out := struct{ io.Writer }{cmd.OutOrStdout()} // not a terminal to the view, which so gives every step a line
	view, prompts := progress.OfRun(out), story.Prompts
	defer view.Close()
	for _, e := range story.Events {
		if len(prompts) > 0 && prompts[0].Seq == e.Seq {
			printPrompt(out, prompts[0])
			prompts = prompts[1:]
		}
		view.Show(e)
	}
	s := story.Status
	term.Printf(out, "\nRun %s is %s.\n", s.ID, s.Status)
	for _, part := range [][2]string{{"Waiting for", s.WaitingFor}, {"Error", s.Error}, {"Output", s.Output}, {"Result", progress.JSON(s.Result)}} {
		if part[1] != "" {
			term.Printf(out, "%s: %s\n", part[0], part[1])
		}
	}
	printMended(out, story.Replayed)
	return nil
}

// printPrompt puts a bar before every line of a request, so that none can pass for a step of the story.
func printPrompt(w io.Writer, p baton.Prompt) {
	quote := func(text string) {
		for line := range strings.Lines(text) {
			term.Printf(w, "│   %s\n", strings.TrimSuffix(line, "\n"))
		}
	}
	term.Printf(w, "┌ sent to the model of %s, on branch %s\n", term.Line(p.Agent), p.Branch)
	if p.Reworded {
		term.Printf(w, "│ (the release that sent this request worded it differently)\n")
	}
	for _, m := range p.Messages {
		term.Printf(w, "│ %s:\n", term.Line(string(m.Role)+" "+m.CallID))
		quote(m.Content)
		for _, call := range m.Calls {
			quote("call " + call.ID + ": " + call.Name + " " + call.Arguments)
		}
	}
	for _, tool := range p.Tools {
		term.Printf(w, "│ offered %s:\n", term.Line(tool.Name))
		quote(tool.Description + "\n" + string(tool.Parameters))
	}
	term.Printf(w, "└\n")
}

func printReplayed(w io.Writer, r baton.Replayed) {
	term.Printf(w, "Replayed %s, %d open.\n", progress.Count(r.Runs, "run"), r.Open)
	printMended(w, r)
}

func printMended(w io.Writer, r baton.Replayed) {
	if r.IndexEntries > 0 {
		term.Printf(w, "Mended the index for %s.\n", progress.Count(r.IndexEntries, "run"))
	}
	if r.StateKeys > 0 {
		term.Printf(w, "Mended %s of shared state.\n", progress.Count(r.StateKeys, "key"))
	}
	for _, work := range r.Requeued {
		term.Printf(w, "Requeued branch %s of %s for %s.\n", work.Branch, work.Run, strings.TrimPrefix(work.To, "_"))
	}
	if r.IndexEntries+r.StateKeys+len(r.Requeued) == 0 {
		term.Printf(w, "Nothing needed mending.\n")
	}
}
