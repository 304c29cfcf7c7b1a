package host

import (
	"os"
	"strings"
	"time"

	"example.com/baton/internal/bus"
)

const (
	restartPoll = time.Second
	// roomToRestart is how much must fit on the disk again before the server is restarted.
	roomToRestart = mib / 2
)

// restartAfterFailedWrite restarts a server whose write has failed, as on a full disk, once
// there is room again. Until it is restarted, NATS refuses every write to that stream.
func (d *directory) restartAfterFailedWrite(server *embedded) {
	for told := false; bus.Sleep(server.running, restartPoll); {
		if server.writeFailure.Load() == nil {
			continue
		}
		if err := d.probeRoom(); err == nil {
			d.restart(server)
		} else if !told {
			told = true
			d.options.Client.Log.Error().Err(err).Msg("the store cannot be written; runs wait, and go on when it can")
		}
	}
}

func (d *directory) probeRoom() error {
	const name = "room"
	defer os.Remove(d.path(name))
	return d.write(name, strings.Repeat(" ", roomToRestart))
}

// restart keeps the directory's lock, so that no other process starts a server in between.
func (d *directory) restart(old *embedded) {
	d.mu.Lock()
	if d.server != old {
		d.mu.Unlock()
		return
	}
	d.options.Client.Log.Warn().Msg("restarting the embedded server after a failed write")
	old.stop()
	d.server = nil
	for !d.leaving {
		err := d.serve()
		if err == nil {
			break
		}
		d.options.Client.Log.Error().Err(err).Msg("could not restart the embedded server; still trying")
		d.mu.Unlock()
		time.Sleep(restartPoll)
		d.mu.Lock()
		if d.server != nil || !d.serving.Locked() { // the dialer has started one, or has let go
			break
		}
	}
	d.mu.Unlock()
}
