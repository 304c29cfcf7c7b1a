package landing

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// check runs the user's command on a commit, in the folder that stands for the one that they are in.
// If the command fails, it returns how, and the end of its output.
func (r repository) check(ctx context.Context, commit, command string, output io.Writer) (failure *exec.ExitError, printed string, err error) {
	var last tail
	err = r.inScratch(ctx, commit, func(dir string) error {
		cmd := shell(ctx, command)
		cmd.Dir = dir
		if info, err := os.Stat(filepath.Join(dir, r.inner)); err == nil && info.IsDir() {
			cmd.Dir = filepath.Join(dir, r.inner)
		}
		cmd.Env = append(environment(), "PWD="+cmd.Dir)
		cmd.Stdout = io.MultiWriter(&last, output)
		cmd.Stderr, cmd.WaitDelay = cmd.Stdout, time.Second
		if err := cmd.Start(); err != nil {
			return err
		}
		err := cmd.Wait()
		_ = cmd.Cancel() // for what it left running
		failure, _ = errors.AsType[*exec.ExitError](err)
		if failure != nil || errors.Is(err, exec.ErrWaitDelay) {
			return context.Cause(ctx)
		}
		return err
	})
	return failure, strings.ToValidUTF8(string(last), ""), err
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 16 << 10
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-keep):]
	return len(p), nil
}
