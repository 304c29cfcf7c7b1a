package main

import (
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/baton/internal/mockmodel"
)

const askingTeam = "team: crew\nsandbox: off\nagents: [{name: doer, role: Do., tools: [ask]}]\n"

// heard keeps the text of each request that a model gets.
type heard struct {
	mu       sync.Mutex
	requests []string
}

// add returns how many requests had the same text before.
func (h *heard) add(text string) (repeats int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, earlier := range h.requests {
		if earlier == text {
			repeats++
		}
	}
	h.requests = append(h.requests, text)
	return repeats
}

func (h *heard) all() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.requests
}

func TestNoWordIsLostOrRepeatedAcrossKills(t *testing.T) {
	const answer, correction, request = "Use semicolons", "Name it export.go", "Now add a header"
	s := newSite(t, "")
	s.write("baton.yaml", askingTeam)
	var model heard
	s = s.withModel(modelKey, func(r mockmodel.Request) mockmodel.Reply {
		text := r.Text()
		repeats := model.add(text)
		hang := func(file string) mockmodel.Reply {
			s.write(file, "yes")
			<-r.Context.Done()
			return mockmodel.Say("Nobody hears this")
		}
		switch {
		case strings.Contains(text, request) && repeats == 0:
			return hang("has-request")
		case strings.Contains(text, request):
			return mockmodel.Say("Added")
		case strings.Contains(text, correction):
			return mockmodel.Say("Exported")
		case strings.Contains(text, answer):
			return hang("has-answer")
		}
		return mockmodel.Call("ask", `{"question": "Which separator?"}`)
	})
	var daemons []process
	start := func() {
		daemons = []process{s.coordinatord().says(readyLine), s.start("agentd", "--lease", "1s").says(readyLine)}
	}
	kill := func() {
		for _, d := range daemons {
			d.signal(syscall.SIGKILL)
		}
		for _, d := range daemons {
			d.exits(-1)
		}
	}

	start()
	s.baton("submit", "--team", "crew", "--id", "r1", "Add CSV export")
	watch := s.start("baton", "watch", "r1")
	s.await(watch.stdout, "baton answer r1 --id ")
	daemons = append(daemons, watch)
	kill()

	waiting := s.status(s.baton("status", "r1", "--json"))
	if len(waiting.Questions) != 1 || waiting.Status != "waiting" {
		t.Fatalf("the question did not survive: %+v", waiting)
	}
	daemons = []process{s.coordinatord().says(readyLine)}
	s.baton("answer", "r1", "--id", waiting.Questions[0].ID, "--by", "ann", answer)
	kill()
	s.start("baton", "answer", "r1", answer).says("no open question").exits(2)

	start()
	s.await("has-answer", "yes")
	s.baton("say", "r1", "--id", "m1", "--by", "bo", correction)
	kill()
	s.baton("say", "r1", "--id", "m1", "--by", "bo", correction) // as one would who is not sure that it arrived

	start()
	s.holds(s.baton("wait", "r1"), "Exported\n", 1)
	kill()

	start()
	s.baton("continue", "r1", "--by", "cy", request)
	s.await("has-request", "yes")
	kill()
	s.start("baton", "continue", "r1", request).says("has not ended").exits(2)

	start()
	s.holds(s.baton("wait", "r1"), "Added\n", 1)

	requests := model.all()
	for _, words := range []string{"Add CSV export", answer, correction, request} {
		known := false
		for _, text := range requests {
			known = known || strings.Contains(text, words)
			if known {
				s.holds(text, words, 1)
			}
		}
		if !known {
			t.Errorf("the model never got %q", words)
		}
	}
	story := s.baton("watch", "r1")
	for _, line := range []string{"? asks  Which separator?", answer + " (by ann)", correction + " (by bo)", request + " (by cy)"} {
		s.holds(story, line, 1)
	}
	s.holds(story, "✓ completed", 2)
}

func TestAMessageThatRacesTheEndIsSeenOrRefused(t *testing.T) {
	s := newSite(t, "")
	s.write("baton.yaml", askingTeam)
	asked, reply := make(chan struct{}), make(chan struct{})
	s = s.withModel(modelKey, func(r mockmodel.Request) mockmodel.Reply {
		if strings.Contains(r.Text(), "One more thing") {
			return mockmodel.Say("Seen")
		}
		asked <- struct{}{}
		<-reply
		return mockmodel.Say("Done")
	})
	s.coordinatord().says(readyLine)
	s.start("agentd")

	// In the first round the message is surely in time, and in the last too late. Those between close in on the moment between.
	const rounds = 8
	var early, late time.Duration
	for round := range rounds {
		id := fmt.Sprint("r", round)
		s.baton("submit", "--team", "crew", "--id", id, "Do it")
		<-asked
		if round == rounds-1 {
			reply <- struct{}{}
			s.baton("wait", id)
		}
		began, delay := time.Now(), (early+late)/2
		say := s.start("baton", "say", id, "One more thing")
		if round > 0 && round < rounds-1 {
			time.Sleep(delay)
			reply <- struct{}{}
		}
		accepted := say.cmd.Wait() == nil
		if round == 0 {
			late, delay = time.Since(began), time.Since(began)
			reply <- struct{}{}
		}
		if output := s.baton("wait", id); accepted {
			late = delay
			s.holds(output, "Seen", 1)
		} else {
			early = delay
			s.holds(output, "Done", 1)
			s.holds(s.read(say.stderr), "baton continue "+id+" 'One more thing'", 1)
		}
		if round == 0 && !accepted || round == rounds-1 && accepted {
			t.Errorf("round %d: accepted is %v", round, accepted)
		}
	}
}

func TestApprovingForGoodAndWithEdits(t *testing.T) {
	s := newSite(t, "require_approval: true")
	s.write("script.yaml", `doer:
  - calls: [{tool: run_command, arguments: {command: gate two}}]
  - calls: [{tool: run_command, arguments: {command: gate one}}]
  - text: Did it
checker:
  - text: Checked
`)
	run := s.start("baton", "run", "--id", "r1", "Do it").says("baton approve r1 ")
	s.start("baton", "approve", "r1", "--arguments", "gate one").says("must be a JSON object").exits(2)
	s.start("baton", "approve", "r1", "--arguments", "").says("is empty").exits(2)
	s.baton("approve", "r1", "--always", "--by", "ann", "--arguments", `{"command": "gate one"}`)
	s.holds(run.exits(0), "Checked\n", 1)
	s.holds(s.read("one.log"), "ran", 2)
	s.holds(s.read("two.log"), "ran", 0)
	s.holds(s.read(run.stderr), "approved with edits from now on  run_command gate one (by ann)", 1)
}
