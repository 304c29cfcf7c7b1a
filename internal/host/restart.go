package host

import (
	"context"
	"os"
	"strings"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/retry"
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
			_ = retry.Pace{First: restartPoll, Longest: restartPoll}.Until(context.Background(), func() (bool, error) { return d.restart(server), nil })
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
func (d *directory) restart(old *embedded) (done bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.server == old {
		d.options.Client.Log.Warn().Msg("restarting the embedded server after a failed write")
		old.stop()
		d.server = nil
	}
	if d.server != nil || d.leaving || !d.serving.Locked() { // the dialer has started one, or has let go
		return true
	}
	err := d.serve()
	if err != nil {
		d.options.Client.Log.Error().Err(err).Msg("could not restart the embedded server; still trying")
	}
	return err == nil
}
