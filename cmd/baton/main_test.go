package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/daemon"
)

// TestMain puts this test binary on PATH under the name of each program.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"baton":        main,
		"agentd":       func() { os.Exit(cli.Main(daemon.Agent())) },
		"coordinatord": func() { os.Exit(cli.Main(daemon.Coordinator())) },
		"gate":         gate,
	})
}

// gate NAME is a command for agents: it adds a line to NAME.log, then waits until NAME.open exists.
func gate() {
	log, err := os.OpenFile(os.Args[1]+".log", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = fmt.Fprintln(log, "ran")
	}
	for deadline := time.Now().Add(time.Minute); err == nil && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, closed := os.Stat(os.Args[1] + ".open"); closed == nil {
			return
		}
	}
	os.Exit(1)
}

// promptExit spares each process the second that the race detector waits before it exits.
const promptExit = "GORACE=atexit_sleep_ms=0"

// goCache spares the demo's go test a build of the standard library.
var goCache = sync.OnceValue(func() string {
	dir, _ := exec.CommandContext(context.Background(), "go", "env", "GOCACHE").Output()
	return "GOCACHE=" + strings.TrimSpace(string(dir))
})

// TestScripts runs the transcripts in testdata/script. Beside testscript's own
// commands they have "exits STATUS PROGRAM ARG...", which checks an exit status.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, promptExit, goCache(), "GIT_CONFIG_NOSYSTEM=1")
			for _, who := range []string{"AUTHOR", "COMMITTER"} {
				env.Vars = append(env.Vars, "GIT_"+who+"_NAME=test", "GIT_"+who+"_EMAIL=test@example.com")
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec(args[1], args[2:]...)
				status := 0
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					status = exit.ExitCode()
				} else {
					ts.Check(err)
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d, want %s", status, args[0])
				}
			},
		},
	})
}
