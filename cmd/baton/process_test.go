package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestDaemonsFinishATaskFromTheNATSCommand(t *testing.T) {
	if _, err := exec.LookPath("nats"); err != nil {
		t.Skip("the nats command is not on PATH")
	}
	s := newSite(t, "")
	s.write("two.open", "")
	// The agents start first, and wait for their bus.
	daemons := []process{s.start("agentd", "--agent", "doer"), s.start("agentd", "--agent", "checker"), s.coordinatord()}
	for _, d := range daemons {
		d.says(readyLine)
	}
	url := strings.TrimSpace(s.read(".baton/bus.url"))
	var ack struct{ Seq uint64 }
	if reply := s.start("nats", "--server", url, "request", "--raw", "baton.task.crew", "Do it").exits(0); json.Unmarshal([]byte(reply), &ack) != nil {
		t.Fatalf("the reply is no acknowledgement: %s", reply)
	}
	s.holds(s.baton("wait", fmt.Sprint("t", ack.Seq), "--nats", url), "Checked\n", 1)
	s.holds(s.baton("agents"), "\ncrew ", 2)
	for _, d := range daemons {
		d.signal(syscall.SIGTERM).exits(0)
		s.holds(s.read(d.stderr), strings.TrimSpace(s.read(".baton/token")), 0)
	}
}

func TestAKilledWorkersRunGoesOnElsewhere(t *testing.T) {
	s := newSite(t, "")
	s.coordinatord().says(readyLine)
	first := s.start("agentd", "--lease", "2s")
	s.baton("submit", "--team", "crew", "--id", "r1", "Do it")
	s.await("two.log", "ran")
	first.signal(syscall.SIGKILL)
	s.start("agentd", "--lease", "2s")

	s.holds(s.baton("wait", "r1"), "Checked\n", 1)
	s.ranOnce("one", "two")
	log := s.baton("events", "r1")
	s.holds(log, `"type":"baton.model.replied"`, 4)
	s.holds(log, `"outcome_unknown":true`, 1)
	s.holds(s.baton("watch", "r1"), "taken over", 1)
}

func TestSIGTERMFinishesTheStepAndGivesTheWorkBack(t *testing.T) {
	s := newSite(t, "")
	s.coordinatord().says(readyLine)
	first := s.start("agentd", "--lease", "1h") // so that only giving back can move the run on
	submit := s.start("baton", "submit", "--team", "crew", "--id", "r1", "--wait", "--json", "Do it")
	s.await("two.log", "ran")
	first.signal(syscall.SIGTERM).says("stopping")
	s.write("two.open", "")
	first.exits(0)
	s.start("agentd", "--lease", "1h")

	if got := s.status(submit.exits(0)); got.Output != "Checked" {
		t.Errorf("the run ended as %+v", got)
	}
	s.ranOnce("one", "two")
	s.holds(s.baton("events", "r1"), "outcome_unknown", 0)
}

func TestARunYieldsItsDirectoryToACoordinator(t *testing.T) {
	s := newSite(t, "")
	run := s.start("baton", "run", "Do it")
	s.await("two.log", "ran")
	s.coordinatord().says(readyLine)
	s.coordinatord().says("another coordinatord").exits(2)
	s.write("two.open", "")
	s.holds(run.exits(0), "Checked\n", 1)
	s.ranOnce("one", "two")

	s.start("baton", "submit", "--team", "nobody", "--wait", "Do it").says(`rejected: unknown team "nobody"`).exits(1)
	s.holds(s.baton("status", "--status", "failed"), `unknown team "nobody"`, 1)
}

func TestSubmitDoesNotHideAnUnknownTeam(t *testing.T) {
	s := newSite(t, "")
	submit := []string{"submit", "--team", "nobody", "--id", "r1", "Do it"}
	s.start("baton", submit...).says("waits for a coordinator").exits(0)
	s.holds(s.baton("status"), "[waits for a coordinator] Do it", 1)
	s.coordinatord().says("task rejected")
	s.start("baton", "wait", "r1").exits(1)
	s.start("baton", submit...).says("rejected: unknown team").exits(1)
}

func TestCommandsShareADirectory(t *testing.T) {
	s := newSite(t, "")
	s.write("two.open", "")
	var runs []process
	for range 3 {
		runs = append(runs, s.start("baton", "run", "Do it"))
	}
	for _, run := range runs {
		s.holds(run.exits(0), "Checked\n", 1)
	}
	s.holds(s.baton("status"), " completed ", 3)
	s.holds(s.read("two.log"), "ran", 3)
}

func TestAnInterruptedRunGoesOn(t *testing.T) {
	s := newSite(t, "")
	first := s.start("baton", "run", "--id", "r1", "--config", "baton.yaml", "Do it")
	s.await("two.log", "ran")
	s.baton("handoff", "r1", "--to", "checker")
	first.signal(syscall.SIGINT).says("baton run --id r1 --config baton.yaml\n").exits(1)

	s.start("baton", "run", "--id", "r1").says("request trigger").says("Run r1").exits(0)
	s.ranOnce("one", "two")
}

func TestWithoutATerminalApprovalsWaitForACommand(t *testing.T) {
	s := newSite(t, "require_approval: true")
	first := s.start("baton", "run", "--id", "r1", "Do it").says("gate one\n  baton approve r1 ")
	s.baton("approve", "r1")
	first.says("gate two\n  baton approve r1 ").signal(syscall.SIGINT).exits(1)
	s.holds(s.baton("status", "r1"), "waiting for approval", 1)

	second := s.start("baton", "run", "--id", "r1").says("gate two\n  baton approve r1 ")
	call := s.status(s.baton("status", "r1", "--json")).Approvals[0].ID
	s.baton("deny", "r1", call, "--reason", "Not today")
	s.holds(second.exits(0), "Checked\n", 1)
	s.holds(s.read(second.stderr), "baton approve", 1)
	s.holds(s.read(second.stderr), "denied  run_command gate two: Not today", 1)
	s.ranOnce("one")
	s.holds(s.read("two.log"), "ran", 0)
	s.start("baton", "approve", "r1", call).exits(2)
}

func TestWatchFollowsEveryRun(t *testing.T) {
	s := newSite(t, "owns: [src]")
	watch := s.start("baton", "watch").says("Waiting for one")
	run := s.start("baton", "run", "--id", "r1", "Do it")
	s.await("two.log", "ran")
	watch.says("Watching")
	s.holds(s.baton("locks"), "\nholds  r1", 1)
	s.coordinatord().says(readyLine) // a host that stays: events are missed while the host changes
	again := s.start("baton", "watch").says("Watching")
	s.write("two.open", "")
	run.exits(0)
	s.baton("run", "--id", "r2", "Do it again") // whole, however long the watch took to subscribe
	s.await(again.stdout, "r2  checker     ✓ completed")
	watch.signal(syscall.SIGINT).exits(0)
}
