package host

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"example.com/baton/internal/bus"
)

// watchEvery is how often a host looks at its store.
const watchEvery = 250 * time.Millisecond

// room returns what the disk, and a limit in the server's configuration, leave for new work.
func (e *embedded) room() bus.Room {
	r := e.reserve.balance()
	if r.Lack != "" {
		return r
	}
	if failure := e.writeFailure.Load(); failure != nil {
		return bus.Room{Lack: "the server takes no writes since one failed (" + *failure + ")"}
	}
	if e.limit == bus.NoLimit {
		return r
	}
	usage, err := e.Jsz(&server.JSzOptions{})
	if err != nil {
		return r
	}
	limited := disk{size: e.limit}
	left := e.limit - int64(usage.Store) - limited.reserveSize() - limited.margin()
	if left <= 0 {
		return bus.Room{Lack: fmt.Sprintf("it holds %s, close to the max_file_store of %s", inMiB(int64(usage.Store)), inMiB(e.limit))}
	}
	return bus.Room{Bytes: min(r.Bytes, left)}
}

// answerAboutRoom tells the server's clients how much they may write, until it stops.
func (e *embedded) answerAboutRoom() (err error) {
	e.roomConn, err = nats.Connect("", nats.InProcessServer(e.Server), nats.Name("baton-host"), nats.NoReconnect(),
		nats.Token(e.token), nats.UserInfo(e.user, e.password))
	if err != nil {
		return err
	}
	_, err = e.roomConn.Subscribe(bus.RoomSubject(e.ID()), func(m *nats.Msg) {
		if string(m.Data) == bus.DrawReserve {
			e.reserve.draw()
		}
		answer, _ := json.Marshal(e.room())
		_ = m.Respond(answer)
	})
	if err != nil {
		return err
	}
	return e.roomConn.Flush()
}

// watchRoom keeps the reserve while nobody asks, and logs when the store fills up and when that is over.
func (d *directory) watchRoom(server *embedded) {
	for wasFull := false; bus.Sleep(server.running, watchEvery); {
		lack := server.room().Lack
		if lack != "" && !wasFull {
			d.options.Client.Log.Error().Err(bus.Full(lack)).Msg("new tasks are refused, and runs wait")
		} else if lack == "" && wasFull {
			d.options.Client.Log.Info().Msg("the store has room again")
		}
		wasFull = lack != ""
	}
}
