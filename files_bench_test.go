//go:build unix

package baton_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/host"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

var benchFiles = flag.Int("files", 2000, "how many files BenchmarkTravellingFiles has in its repository")

// cpu is the time that this process, with its bus, and all its finished children have used.
func cpu() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var used syscall.Rusage
		_ = syscall.Getrusage(who, &used)
		total += time.Duration(used.Utime.Nano() + used.Stime.Nano())
	}
	return total
}

// sourceTree commits text files of 4 KB on average, 20 to a directory.
func sourceTree(b *testing.B) string {
	dir, r := b.TempDir(), rand.New(rand.NewPCG(1, 1))
	for i := range *benchFiles {
		var text strings.Builder
		for range 1 + r.IntN(200) {
			fmt.Fprintf(&text, "\tvalue%04d := compute(item%04d, %05d)\n", r.IntN(1e4), r.IntN(1e4), r.IntN(1e5))
		}
		WriteFile(b, dir, fmt.Sprintf("pkg%d/sub%d/file%d.go", i/500, i/20%25, i%20), text.String())
	}
	WriteFile(b, dir, ".gitignore", "node_modules/\n*.log\n")
	git(b, dir, "init", "-q")
	git(b, dir, "-c", "core.bigFileThreshold=1", "add", ".") // into a pack, as in a clone
	git(b, dir, "commit", "-qm", "Start")
	return dir
}

// BenchmarkTravellingFiles reports CPU time. Run it with -benchtime 1x, and -files 20000 for the figures in docs/performance.md.
func BenchmarkTravellingFiles(b *testing.B) {
	const calls, branches = 10, 3
	repo := sourceTree(b)
	sums := map[string]float64{}
	var since time.Duration
	lap := func(name string, times int) {
		now := cpu()
		sums[name] += (now - since).Seconds() * 1000 / float64(times)
		since = now
	}
	for b.Loop() {
		linked := filepath.Join(b.TempDir(), "linked")
		since = cpu()
		git(b, repo, "worktree", "add", "-q", "--detach", linked)
		lap("worktree-add-ms", 1)
		time.Sleep(time.Second) // git reads again the files that are as young as its index
		git(b, linked, "status")
		since = cpu()
		for range calls {
			git(b, linked, "status")
		}
		lap("git-status-ms", calls)

		workspace := b.TempDir()
		c, stored := benchTeam(b, workspace, Replying(func(q provider.Request) provider.Reply {
			step := q.Origin.Replies
			switch {
			case q.Origin.Task == "again":
				lap("second-run-ms", 1)
				return Say("done")
			case q.Origin.Agent == "hand":
				if step > 0 {
					return Say("done")
				}
				return CallWrite(q.Origin.Task, "by a branch")
			case step == 0:
				lap("seed-and-checkout-ms", 1)
			case step == calls:
				lap("write_file-ms", calls)
			case step == 2*calls:
				lap("command-ms", calls)
				return FanOut("one", "two", "three")
			case step > 2*calls:
				lap("branch-ms", branches) // with the join
				return Say("done")
			}
			if step < calls {
				return CallWrite(fmt.Sprintf("pkg0/sub%d/new.go", step), fmt.Sprint("package p", step))
			}
			return Call("run_command", fmt.Sprintf(`{"command":"echo %d >> pkg0/sub0/file0.go"}`, step))
		}))
		for _, task := range []string{"first", "again"} {
			WriteFile(b, repo, "pkg0/sub1/file1.go", task)
			for len(Must(filepath.Glob(workspace+"/*/r*"))(b)) > 0 { // removing an earlier run's folders is no part of this one
				time.Sleep(time.Second)
			}
			before := stored()
			since = cpu()
			s := Must(c.SubmitAndWait(b.Context(), baton.Task{Team: "t", Text: task, Files: repo}))(b)
			Equal(b, "the run's end: "+s.Error, s.Status, events.Completed)
			sums[task+"-stored-KB"] += float64(stored()-before) / 1000
		}
	}
	for name, sum := range sums {
		b.ReportMetric(sum/float64(b.N), name)
	}
}

// benchTeam starts a bus that syncs each write, a coordinator and a worker. stored tells the size of the object store.
func benchTeam(b *testing.B, workspace string, model provider.Provider) (c *baton.Client, stored func() uint64) {
	data, ready := b.TempDir(), make(chan struct{})
	c = Must(baton.Connect(b.Context(), baton.Options{DataDir: data, Logger: new(zerolog.Nop())}))(b)
	under := Must(host.Open(b.Context(), host.Options{Dir: data, Role: host.Guest}))(b)
	worker := baton.Worker{
		Workspace: workspace, Providers: map[string]provider.Provider{"default": model}, Ready: func() { close(ready) },
		Team: Must(team.Parse([]byte(`
team: t
agents:
  - {name: lead, role: Lead., fan_out: [hand], finish: true, tools: [write_file, run_command]}
  - {name: hand, role: Work., tools: [write_file]}`)))(b),
	}
	ctx, stop := context.WithCancel(b.Context())
	var daemons sync.WaitGroup
	daemons.Go(func() { _ = c.Coordinate(ctx, baton.Coordinator{}) })
	daemons.Go(func() { _ = c.Serve(ctx, worker) })
	b.Cleanup(func() {
		stop()
		daemons.Wait()
		under.Close()
		c.Close()
	})
	<-ready
	return c, func() uint64 { return Must(under.StreamInfo(ctx, "OBJ_"+bus.ObjectsBucket))(b).State.Bytes }
}
