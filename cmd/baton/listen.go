package main

import (
	"bufio"
	"context"
	"strings"

	"example.com/baton"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
)

// listen carries out what the person types, until they leave or stop is called.
func (a *attendant) listen(ctx context.Context) (stop func()) {
	a.dialog = progress.NewDialog(a.out)
	term.Printf(a.out, "Type a line at any time to tell it something.\n")
	listening, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		keyboard := term.Keyboard(listening, a.cmd.InOrStdin(), a.out)
		defer keyboard.Close()
		for keys := bufio.NewReader(keyboard); ; {
			key, _, err := keys.ReadRune()
			if err != nil || !a.press(ctx, key) {
				break
			}
		}
		a.leave(listening.Err() == nil)
	}()
	return func() {
		cancel()
		<-done
	}
}

// press takes a key, and reports whether there will be more.
func (a *attendant) press(ctx context.Context, key rune) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch act := a.dialog.Press(key); act.Intent {
	case progress.Nothing:
		return true
	case progress.Leave:
		return false
	case progress.Say:
		a.say(ctx, act.Text)
	case progress.Answer:
		a.answer(ctx, act.Text)
	default:
		a.all = act.Intent == progress.ApproveAll
		a.decide(ctx, baton.Verdict{
			Call: a.asked.Call.ID, Approved: act.Intent != progress.Deny, Always: act.Intent == progress.ApproveAlways, Reason: act.Text,
		})
	}
	a.review(ctx, nil)
	return true
}

func (a *attendant) say(ctx context.Context, text string) {
	switch err := a.client.Say(ctx, a.run, baton.Message{Text: text}); {
	case cameTooLate(a.cmd, a.client, a.run, err):
		a.late = append(a.late, text)
	case err != nil:
		term.Printf(a.out, "Not sent: %v\n", err)
	}
}

// answer makes a message of an answer to which somebody else, or the clock, was quicker.
func (a *attendant) answer(ctx context.Context, text string) {
	asked := a.asked
	_, err := a.client.Answer(ctx, a.run, baton.Answer{ID: asked.Question.ID, Text: text})
	if err == nil {
		return
	}
	a.review(ctx, nil)
	if a.asked == asked {
		term.Printf(a.out, "Not sent: %v\n", err)
		return
	}
	a.say(ctx, progress.LateAnswer(asked, text))
}

// leave ends the dialog. If the run goes on, what it waits for is left to other commands.
func (a *attendant) leave(runGoesOn bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if unfinished := a.dialog.Close(); unfinished != "" && !runGoesOn {
		a.late = append(a.late, unfinished)
	}
	a.stopAsking()
	a.dialog = nil
	if runGoesOn {
		for _, w := range a.waits {
			a.tell(w)
		}
	}
}

// reportLate gives back what the person typed as the run ended.
func (a *attendant) reportLate() {
	if len(a.late) > 0 && a.cmd.Context().Err() == nil {
		term.Printf(a.out, "The run ended before it got what you typed. To go on with that:\n  %s && %s\n",
			howToContinue(a.cmd, a.run, strings.Join(a.late, "\n")), runAgain(a.cmd, a.run))
	}
}
