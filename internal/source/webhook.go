package source

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/cloudevent"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// delivered holds the orders of webhooks until their runs start. Few senders try again, so none is turned away for the rate.
var delivered = jetstream.StreamConfig{
	Name: "BATON_HOOKS", Description: "Deliveries of webhooks", Subjects: []string{"baton.hook.*.*"}, Retention: jetstream.WorkQueuePolicy, MaxConsumers: -1,
}

const (
	signatureHeader = "X-Hub-Signature-256"
	// patience bounds the wait for a body, and for the bus. GitHub waits ten seconds for an answer.
	patience = 8 * time.Second
)

// HookPath returns where a webhook is posted.
func HookPath(teamName, name string) string { return "/hooks/" + teamName + "/" + name }

// Hooks is the HTTP handler of the webhooks that are being served. Its zero value has none.
type Hooks struct {
	open sync.Map // path -> *served
}

func (s *served) hookSubject() string { return "baton.hook." + s.team + "." + s.Name }

func (s *served) openWebhook(ctx context.Context) (serve func(), err error) {
	b := s.server.Bus
	s.server.Journal.Conceal(secretOf(s.Source))
	if err := s.mustPublish(ctx, s.hookSubject()); err != nil {
		return nil, err
	}
	if err := b.EnsureStream(ctx, delivered); err != nil {
		return nil, err
	}
	q, err := b.Queue(ctx, delivered.Name, s.queueConfig(s.hookSubject()))
	if err != nil {
		return nil, err
	}
	path := HookPath(s.team, s.Name)
	s.server.Hooks.open.Store(path, s)
	return func() {
		defer s.server.Hooks.open.CompareAndDelete(path, s)
		for ctx.Err() == nil {
			s.take(ctx, q, storedOrder)
		}
	}, nil
}

func storedOrder(m jetstream.Msg) (o Order, err error) {
	if err := json.Unmarshal(m.Data(), &o); err != nil || events.CheckID(o.ID) != nil {
		return o, fmt.Errorf("%w: a message on %s is no delivery of a webhook", ErrPassedOver, m.Subject())
	}
	return o, nil
}

// receipt is the answer to a delivery.
type receipt struct {
	ID      string `json:"id,omitempty"`
	Ignored string `json:"ignored,omitempty"`
	Error   string `json:"error,omitempty"`
}

func (h *Hooks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, answer := http.StatusNotFound, receipt{Error: "there is no such webhook"}
	if s, ok := h.open.Load(strings.ToLower(strings.TrimSuffix(r.URL.Path, "/"))); ok {
		status, answer = s.(*served).receive(w, r)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // a sender that is gone needs none
}

// receive answers with success only once the order is stored.
func (s *served) receive(w http.ResponseWriter, r *http.Request) (status int, answer receipt) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return http.StatusMethodNotAllowed, receipt{Error: "a webhook takes POST"}
	}
	unsigned := receipt{Error: signatureHeader + " must be sha256= and the HMAC of the body in hex, keyed with the webhook's secret"}
	if r.Header.Get(signatureHeader) == "" {
		return http.StatusUnauthorized, unsigned
	}
	body, err := readBody(w, r)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, receipt{Error: fmt.Sprintf("a delivery may have %d MiB at most", handoff.MaxSize>>20)}
	} else if err != nil {
		return http.StatusBadRequest, receipt{Error: "the body could not be read: " + err.Error()}
	}
	if !signed(body, r.Header.Get(signatureHeader), secretOf(s.Source)) {
		s.sampled.Warn().Msg("a delivery had the wrong signature")
		return http.StatusUnauthorized, unsigned
	}
	if r.Header.Get("X-GitHub-Event") == "ping" {
		return http.StatusOK, receipt{Ignored: "a ping"}
	}
	order, err := Apply(s.team, s.Source, Delivery(cloudevent.Header(r.Header), body))
	if err != nil {
		return http.StatusOK, receipt{Ignored: err.Error()}
	}
	if err := s.store(r.Context(), order); err != nil {
		s.sampled.Warn().Err(err).Str("run", order.ID).Msg("could not store a delivery")
		return http.StatusServiceUnavailable, receipt{Error: "the delivery could not be stored: send it again"}
	}
	return http.StatusAccepted, receipt{ID: order.ID, Error: order.Fault}
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(patience))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, handoff.MaxSize))
	if err == nil {
		_ = control.SetReadDeadline(time.Time{})
	}
	return body, err
}

func signed(body []byte, signature, secret string) bool {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	digest, named := strings.CutPrefix(signature, "sha256=")
	given, err := hex.DecodeString(digest)
	return secret != "" && named && err == nil && hmac.Equal(given, mac.Sum(nil))
}

// Delivery returns the event of a webhook's request. One without an id of its own is known by its body.
func Delivery(header cloudevent.Header, body []byte) Event {
	key := cmp.Or(header.Get("X-GitHub-Delivery"), header.Get("Idempotency-Key"), fmt.Sprintf("%x", sha256.Sum256(body)))
	// Unless it is told otherwise, GitHub posts the JSON as the one field of a form.
	if field, isForm := bytes.CutPrefix(body, []byte("payload=")); isForm && strings.HasPrefix(header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		if text, err := url.QueryUnescape(string(field)); err == nil {
			body = []byte(text)
		}
	}
	return Event{Key: key, Header: header, Body: body}
}

func (s *served) store(ctx context.Context, o Order) error {
	ctx, cancel := context.WithTimeout(bus.RefuseWhenFull(ctx), patience)
	defer cancel()
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	b := s.server.Bus
	return b.Retry(ctx, func(ctx context.Context) error {
		_, err := b.Publish(ctx, &nats.Msg{Subject: s.hookSubject(), Data: data})
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			_ = b.EnsureStream(ctx, delivered) // the next attempt shows whether that worked
		}
		return err
	})
}
