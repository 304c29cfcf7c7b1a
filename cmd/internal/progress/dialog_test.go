package progress

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"example.com/baton/pkg/events"
)

var gated = events.Approval{ID: "c1", Agent: "coder", Name: "run_command", Preview: "make\x1b[2K clean"}

func TestOnlyConsentApproves(t *testing.T) {
	for typed, want := range map[string]events.ApprovalDecided{
		"y\n":                   {Approved: true},
		"\nwhat?\n YES\r\n":     {Approved: true},
		"no, use staging\n":     {Reason: "use staging"},
		"a different file\nn\n": {},
		"yes but not this\nn\n": {},
	} {
		var out strings.Builder
		got, err := NewAsker(strings.NewReader(typed), &out).Ask(t.Context(), gated)
		if want.CallID = gated.ID; err != nil || got != want {
			t.Errorf("%q gives %+v, %v", typed, got, err)
		}
		if !strings.Contains(out.String(), `make\u001b[2K clean`) {
			t.Errorf("the question does not spell the command out:\n%s", &out)
		}
	}
	if got, err := NewAsker(strings.NewReader("\n"), io.Discard).Ask(t.Context(), gated); got.Approved || !errors.Is(err, io.EOF) {
		t.Errorf("no answer gives %+v, %v", got, err)
	}
}

func TestAllApprovesLaterCalls(t *testing.T) {
	a := NewAsker(strings.NewReader("a\nn\n"), io.Discard)
	for range 2 {
		if got, err := a.Ask(t.Context(), gated); err != nil || !got.Approved {
			t.Fatalf("got %+v, %v", got, err)
		}
	}
}

func TestALateAnswerDoesNotDecideTheNextCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, keyboard := io.Pipe()
		a := NewAsker(in, io.Discard)
		withdrawn, withdraw := context.WithCancel(t.Context())
		withdraw()
		if _, err := a.Ask(withdrawn, gated); !errors.Is(err, context.Canceled) {
			t.Fatalf("a withdrawn question gives %v", err)
		}
		_, _ = io.WriteString(keyboard, "y\n")
		synctest.Wait()
		go func() { _, _ = io.WriteString(keyboard, "n\n") }()
		if got, err := a.Ask(t.Context(), gated); err != nil || got.Approved {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
