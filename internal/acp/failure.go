package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"example.com/baton/internal/quota"
	"example.com/baton/pkg/provider"
)

// The protocol has no code for these, so the words must tell.
var (
	saysSpent = regexp.MustCompile(`rate[_ ]?limit|usage[_ ]?limit|quota|billing_error|credit balance|resource_exhausted|too many requests` +
		`|exhausted your capacity|hit your \w* ?limit|\(429\)`)
	saysBadKey   = regexp.MustCompile(`authentication[_ ](failed|required|error)|unauthorized|invalid.{0,3}api.key|api key not valid`)
	saysOverflow = regexp.MustCompile(`prompt is too long|context_?window_?exceeded|context_length_exceeded`)
)

// explain puts a request's error in the terms of package provider.
func (p *Program) explain(err error) error {
	answer, answered := errors.AsType[*sdk.RequestError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errRefusal):
		return provider.Permanent(err)
	case p.Gone():
		select {
		case <-p.exited:
			return p.exit
		case <-time.After(5 * time.Second):
			return errors.New("the program closed its output")
		}
	case !answered:
		return err
	}
	err = errors.New(wordsOf(answer))
	switch all := strings.ToLower(answer.Message + " " + string(answer.Data)); {
	case answer.Code == http.StatusTooManyRequests, saysSpent.MatchString(all):
		return &quota.Error{Err: provider.Permanent(err), Until: p.lifts(err.Error() + " " + string(answer.Data))}
	case answer.Code == sdk.NewAuthRequired(nil).Code, saysBadKey.MatchString(all):
		return provider.Permanent(fmt.Errorf("%w (check its API key)", err))
	case saysOverflow.MatchString(all):
		return &provider.OverflowError{Message: err.Error()}
	}
	return err
}

func (p *Program) lifts(message string) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.resets.After(time.Now()) {
		return p.resets
	}
	return quota.Lifts(message, time.Now())
}

// wordsOf finds what an error says. Some programs put that in its data.
func wordsOf(e *sdk.RequestError) string {
	var data struct{ Message, Details string }
	_ = json.Unmarshal(e.Data, &data) // it may have any form
	words := strings.TrimSpace(strings.Join([]string{strings.TrimLeft(strings.TrimPrefix(e.Message, "Internal error"), ":"), data.Message, data.Details}, " "))
	if words == "" {
		return strings.TrimSpace(e.Message + " " + string(e.Data))
	}
	return words
}

// tail keeps the end of what a program prints as errors.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(more []byte) (int, error) {
	const keep = 1500
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, more...)
	t.text = t.text[max(0, len(t.text)-keep):]
	return len(more), nil
}

// after returns err followed by the text.
func (t *tail) after(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text := strings.TrimSpace(strings.ToValidUTF8(string(t.text), "")); text != "" {
		return fmt.Errorf("%w: %s", err, text)
	}
	return err
}
