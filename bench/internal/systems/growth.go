package systems

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/baton/bench/internal/workload"
)

// growing returns the loads that show how cost grows with work.
func growing(scale float64) []System {
	sized := func(name, about string, size float64, load func(int) setup) System {
		n := max(2, int(size*scale))
		return System{name, fmt.Sprintf(about, n), load(n)}
	}
	return []System{
		sized("calls-few", "a turn of %d calls", 200, calls),
		sized("calls-many", "a turn of %d calls", 2000, calls),
		sized("approvals", "a turn of %d approvals", 100, approvals),
		sized("waiting-few", "%d runs that wait for one folder", 6, waiting),
		sized("waiting-many", "%d runs that wait for one folder", 60, waiting),
		sized("hops-few", "a run of %d hops that add facts", 500, hops),
		sized("hops-many", "a run of %d hops that add facts", 1000, hops),
		sized("parked", "%d parked runs with files", 5000, parked),
	}
}

// solo is a team of the one agent "a".
func solo(agent object) object {
	agent["name"], agent["role"] = "a", "Work."
	return object{"agents": []object{agent}}
}

func call(tool string, arguments object) object {
	return object{"calls": []object{{"tool": tool, "arguments": arguments}}}
}

func writeFile(n int) object {
	return call("write_file", object{"path": fmt.Sprint("file", n), "content": fileText})
}

// thenDone is a script of n replies for the agent "a", and one more that ends the run.
func thenDone(n int, reply func(int) object) object {
	var replies []object
	for i := range n {
		replies = append(replies, reply(i))
	}
	return object{"a": append(replies, object{"text": "Done."})}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func calls(n int) setup {
	read := func(i int) object { return call("read_file", object{"path": fileName(i)}) }
	return scripted(solo(object{"tools": []string{"read_file"}}), thenDone(n, read), func(s *site) (workload.Figures, error) {
		for i := range n {
			if err := os.WriteFile(filepath.Join(s.workspace, fileName(i)), []byte(fileText), 0o644); err != nil {
				return nil, err
			}
		}
		before := s.cpu()
		if err := s.runUntil("run.completed", 1); err != nil {
			return nil, err
		}
		used := s.cpu() - before
		return workload.Figures{workload.TurnCPU: milliseconds(used)}, s.expect("tool.finished", n)
	})
}

func approvals(n int) setup {
	team := solo(object{"tools": []string{"write_file"}, "require_approval": true})
	return scripted(team, thenDone(n+1, writeFile), func(s *site) (workload.Figures, error) {
		if err := s.runUntil("approval.requested", 1); err != nil {
			return nil, err
		}
		used := []time.Duration{s.cpu()} // by the time of each request
		for i := range n {
			if _, err := s.baton("approve", firstRun); err != nil {
				return nil, err
			}
			if err := s.await("approval.requested", i+2); err != nil {
				return nil, err
			}
			used = append(used, s.cpu())
		}
		tenth := max(1, n/10)
		return workload.Figures{
			workload.FirstApproval: milliseconds(used[tenth]-used[0]) / float64(tenth),
			workload.LastApproval:  milliseconds(used[n]-used[n-tenth]) / float64(tenth),
		}, s.expect("tool.finished", n)
	})
}

func waiting(n int) setup {
	script := object{"a": []object{{"text": "Done.", "delay": "50ms"}}}
	return scripted(solo(object{"owns": []string{"src/"}}), script, func(s *site) (workload.Figures, error) {
		if err := s.runUntil("run.completed", n); err != nil {
			return nil, err
		}
		events, _ := s.totals()
		started, _ := s.heard("handoff") // each run has one, its first event
		blocked, _ := s.heard("turn.blocked")
		// A run comes when it starts. Its worker says that it waits a little later, side by side with others.
		waited := slices.DeleteFunc(slices.Clone(started), func(run string) bool { return !slices.Contains(blocked, run) })
		ended, err := s.heard("run.completed")
		return workload.Figures{workload.EventsPerRun: float64(events) / float64(n), workload.ServedInOrder: percentInOrder(waited, ended)}, err
	})
}

// percentInOrder gives the share of the runs that waited which ended before all that came later.
func percentInOrder(waited, ended []string) float64 {
	inOrder := 0
	earliest := len(ended)
	for _, run := range slices.Backward(waited) {
		if place := slices.Index(ended, run); place < earliest {
			earliest = place
			inOrder++
		}
	}
	return 100 * float64(inOrder) / float64(max(1, len(waited)))
}

func hops(n int) setup {
	names, random := []string{"a", "b"}, rand.New(rand.NewPCG(1, 2))
	replies := make([][]object, 2)
	for hop := range n {
		tool := pick(hop < n-1, "handoff", "finish")
		replies[hop%2] = append(replies[hop%2], call(tool, object{"summary": fmt.Sprint("Hop ", hop), "decisions": []string{randomWords(random)}}))
	}
	var agents []object
	for i, name := range names {
		agents = append(agents, object{"name": name, "role": "Decide.", "handoffs": []string{names[1-i]}, "finish": true})
	}
	return scripted(object{"agents": agents}, object{"a": replies[0], "b": replies[1]}, func(s *site) (workload.Figures, error) {
		if err := s.runUntil("run.completed", 1); err != nil {
			return nil, err
		}
		report, err := s.baton("report", firstRun)
		if err != nil {
			return nil, err
		}
		show, err := s.baton("show", firstRun, "--hop", "2")
		if err != nil {
			return nil, err
		}
		disk, err := sizeOf(filepath.Join(s.data(), "jetstream"))
		if err != nil {
			return nil, err
		}
		_, logged := s.totals()
		return workload.Figures{
			workload.ReportMemory: report, workload.ShowMemory: show, workload.OnDisk: float64(disk) / 1e6, workload.Logged: float64(logged) / 1e6,
		}, s.expect("handoff", n)
	})
}

// randomWords is a fact that repeats no other, so that compression gains only from the repeating of the state.
func randomWords(random *rand.Rand) string {
	words := make([]string, 50)
	for i := range words {
		for range 2 + random.IntN(8) {
			words[i] += string(rune('a' + random.IntN(26)))
		}
	}
	return strings.Join(words, " ")
}

func sizeOf(dir string) (bytes int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := entry.Info(); err == nil { // the server may just have replaced it
			bytes += info.Size()
		}
		return nil
	})
	return bytes, err
}

func parked(n int) setup {
	team := solo(object{"tools": []string{"write_file", "append_file"}, "require_approval": []string{"append_file"}})
	team["workspace"] = "per_run"
	script := object{"a": []object{writeFile(0), call("append_file", object{"path": "file0", "content": fileText})}}
	return scripted(team, script, func(s *site) (workload.Figures, error) {
		if err := s.runUntil("approval.requested", n); err != nil {
			return nil, err
		}
		s.pause(s.Idle * 3 / 4) // for the index, the usage and the store to catch up
		before := s.cpu()
		s.pause(s.Idle)
		return workload.Figures{workload.IdleCPU: 100 * (s.cpu() - before).Seconds() / s.Idle.Seconds()}, s.expect("tool.finished", n)
	})
}
