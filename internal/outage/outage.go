// Package outage tells the errors of a bus or a provider that will be back from those that waiting does not cure.
package outage

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// silences are what a client gets from a server that is away, or from a stream between two leaders.
var silences = []error{
	context.DeadlineExceeded, context.Canceled, nats.ErrTimeout, nats.ErrNoResponders, jetstream.ErrNoStreamResponse,
	nats.ErrDisconnected, nats.ErrConnectionReconnecting, nats.ErrReconnectBufExceeded, nats.ErrStaleConnection,
}

// unsettled are the server's answers that pass, though their status does not say so.
var unsettled = []jetstream.ErrorCode{
	10005,        // too few servers are up to place a stream
	10007, 10009, // this server is not, or no longer, the one to ask
	10118, 10119, // the servers of a stream, or of a consumer, are down
	10158, 10164, // another write with this id, or behind this fence, is undecided
}

// overLimit are the server's answers when its storage limit, or the account's, is reached.
var overLimit = []jetstream.ErrorCode{10002, 10023, 10047}

// Passes reports whether err comes from a restart, an election, a broken connection or a full store.
func Passes(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		busy := api.Code == http.StatusServiceUnavailable || api.Code == http.StatusTooManyRequests
		return busy || slices.Contains(unsettled, api.ErrorCode) || Full(err)
	}
	_, broken := errors.AsType[*net.OpError](err)
	return broken || slices.ContainsFunc(silences, func(silence error) bool { return errors.Is(err, silence) })
}

// Full reports whether the server has refused a write for lack of room.
func Full(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return false
	}
	// A store that fails has one code for every cause.
	says := func(cause string) bool { return strings.Contains(api.Description, cause) }
	return slices.Contains(overLimit, api.ErrorCode) || says("no space left") || says("disk quota exceeded") || says("maximum bytes exceeded")
}
