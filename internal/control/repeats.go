package control

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/cloudevent"
	"example.com/baton/internal/jsapi"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// seen has the id of the first task of each CloudEvent: under a digest of the event, and under the id of each repeat.
var seen = jetstream.KeyValueConfig{Bucket: "BATON_SEEN", Description: "The runs of CloudEvents", TTL: 30 * 24 * time.Hour}

// FirstOf returns the id of the task that first brought a CloudEvent to a subject. If there is none, that is now this task.
func (c *Control) FirstOf(ctx context.Context, subject string, task run.Task) (string, error) {
	bucket := c.Bus.KV.Bucket(seen.Bucket)
	key := fmt.Sprintf("event.%x", sha256.Sum256([]byte(strings.ToLower(subject)+" "+task.Event)))
	_, err := bucket.Swap(ctx, key, []byte(task.ID), 0)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		if err = c.Bus.EnsureBucket(ctx, seen); err == nil {
			_, err = bucket.Swap(ctx, key, []byte(task.ID), 0)
		}
	}
	if !errors.Is(err, kvstate.ErrConflict) {
		return task.ID, err
	}
	first, _, err := bucket.Get(ctx, key)
	if err == nil && string(first) != task.ID {
		err = bucket.Put(ctx, "repeat."+task.ID, first)
	}
	return string(first), err
}

// MayRemember reports whether this NATS user may do what [Control.FirstOf] does.
func (c *Control) MayRemember(ctx context.Context) (bool, error) {
	return c.Bus.MayPublish(ctx, "$KV."+seen.Bucket+".probe")
}

// repeated returns the task that the one of this id has repeated, if that is known.
func (c *Control) repeated(ctx context.Context, id string) (first string, repeats bool) {
	if _, ok := run.TaskSequence(id); !ok {
		return "", false
	}
	value, _, err := c.Bus.KV.Bucket(seen.Bucket).Get(ctx, "repeat."+id)
	return string(value), err == nil
}

// RunOf returns the run that an id stands for, which is another one if its task repeated a CloudEvent.
// Only a coordinator can tell, so it waits for one while that task is queued.
func (c *Control) RunOf(ctx context.Context, id string) (string, error) {
	const recheck = 50 * time.Millisecond
	seq, ok := run.TaskSequence(id)
	if !ok {
		return id, nil
	}
	for {
		queued, err := c.Bus.Get(ctx, bus.TaskStream, jsapi.Query{Seq: seq})
		if err != nil {
			return "", err
		}
		if queued == nil {
			break
		}
		if task, _ := run.ParseTask(cloudevent.Header(queued.Header), queued.Data, seq); task.Event == "" {
			return id, nil
		}
		if !bus.Sleep(ctx, recheck) {
			return "", context.Cause(ctx)
		}
	}
	if last, err := c.Journal.Last(ctx, id, events.MainBranch); err != nil || last != nil {
		return id, err
	}
	if first, repeats := c.repeated(ctx, id); repeats {
		return first, nil
	}
	return id, nil
}
