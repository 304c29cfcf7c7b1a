package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/tools"
)

// prepareTokens is how much of a failed prepare's output the model sees.
const prepareTokens = 1000

// prepareFolder runs the team's prepare in a new folder, and in one that has missed calls of this turn.
// It notes what the model must know of that.
func (t *turn) prepareFolder() error {
	f, command, last := t.folder, t.member.Team.Prepare, t.lastWritingCall()
	moved := last != "" && last != f.lastCall
	var notice []string
	if moved {
		notice = append(notice, "This turn has moved to another copy of the files. Whatever your earlier calls left in ignored files, "+
			"such as installed packages and build output, is not here, nor are your commits. All other changes are.")
	}
	if command != "" && (moved || !f.prepared) {
		failure, err := t.runPrepare(command)
		switch {
		case err != nil:
			return err
		case failure != "":
			t.log.Warn().Str("command", command).Str("failure", failure).Msg("prepare failed; the agent is told so")
			notice = append(notice, fmt.Sprintf("The team's command that prepares the folder, `%s`, failed: %s", command, failure))
		case moved:
			notice = append(notice, fmt.Sprintf("The team's prepare command, `%s`, has been run again here.", command))
		}
	}
	if f.lastCall = last; notice != nil {
		f.notice = strings.Join(notice, " ")
	}
	return nil
}

// lastWritingCall returns the id of the turn's latest call that may have changed the folder, or "".
func (t *turn) lastWritingCall() string {
	for _, step := range slices.Backward(t.branch.Turn.Steps) {
		for _, c := range slices.Backward(step.Calls) {
			if c.Started && t.mayWrite(c) {
				return c.ID
			}
		}
	}
	return ""
}

func (t *turn) mayWrite(c *run.Call) bool {
	tool, known := t.member.registry.Get(c.Name)
	return !known || !tool.ReadOnly
}

// runPrepare runs the command as run_command would, but no agent's rules apply. If it fails, the first result says how.
func (t *turn) runPrepare(command string) (failure string, err error) {
	ctx, stop, err := t.whileWanted()
	if err != nil {
		return "", err
	}
	defer stop()
	env := t.env()
	env.Policy = nil
	t.log.Info().Str("command", command).Msg("preparing the run's folder")
	ran, runErr := tools.RunProgram(ctx, env, tools.Shell(command), nil)
	if ctx.Err() != nil {
		return "", errStopping
	}
	if runErr == nil && ran.ExitCode != 0 {
		runErr = fmt.Errorf("exit code %d", ran.ExitCode)
	}
	if runErr != nil {
		failure = strings.TrimSpace(runErr.Error() + "\n" + clip(ran.Stdout+ran.Stderr, prepareTokens))
	}
	f := t.folder
	f.unrecorded.from = t.branch.Progress.Files.Tree
	err = t.retryTransfer(func() (err error) {
		f.unrecorded.to, err = f.Snapshot(t.stop.bus)
		return err
	})
	if f.prepared = true; err != nil {
		f.unrecorded.to = f.unrecorded.from
		failure = strings.TrimSpace(fmt.Sprintf("%s\nits files cannot be saved: %v", failure, err))
	}
	return failure, nil
}

// whileWanted returns a context that ends with the run, for work before the claim, which nothing watches yet.
func (t *turn) whileWanted() (context.Context, context.CancelFunc, error) {
	id := t.branch.Run
	ends, err := t.journal.ListenForEnd(t.branch.Team, id)
	if err != nil {
		return nil, nil, err
	}
	ctx, stop := context.WithCancel(t.ctx)
	go func() {
		defer ends.Close()
		for !t.folders.hasEnded(ctx, id) {
			select {
			case <-ends.C:
			case <-ctx.Done():
				return
			}
		}
		stop()
	}()
	return ctx, stop, nil
}

// takeNotice returns, once, what the model has yet to be told of the folder.
func (f *folder) takeNotice() string {
	notice := f.notice
	f.notice = ""
	return notice
}
