package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/rs/zerolog"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/damage"
	"example.com/baton/pkg/kvstate"
)

// ErrDamaged means that stored messages are spoilt or gone.
var ErrDamaged = errors.New("the store is damaged")

// caches are the streams that replay and live daemons fill again.
var caches = []string{"KV_" + bus.RunsBucket, "KV_" + kvstate.StateBucket, "KV_" + kvstate.LeasesBucket, "KV_" + kvstate.AgentsBucket}

// files is the folder in which a server keeps Baton's streams.
type files struct{ store, account string }

func filesOf(config *server.Options) files {
	account := server.DEFAULT_GLOBAL_ACCOUNT
	if own := ownAccount(config); own != nil {
		account = own.Name
	}
	return files{config.StoreDir, account}
}

func (f files) stream(name string) string {
	return filepath.Join(f.store, server.JetStreamStoreDir, f.account, "streams", name)
}

// extentFile says how far the log went when its server last looked.
func (f files) extentFile() string {
	return filepath.Join(f.store, server.JetStreamStoreDir, "baton-log.json")
}

// check returns the streams that no server may open as they are.
func (f files) check() (flawed []*damage.Stream, err error) {
	durable := []string{bus.LogStream, bus.TaskStream, "OBJ_" + bus.ObjectsBucket, "KV_" + bus.SavedBucket, "KV_" + kvstate.MemoryBucket, "KV_" + kvstate.TeamsBucket}
	for _, name := range append(durable, caches...) {
		if damage.Encrypted(f.stream(name)) {
			continue
		}
		s, err := damage.Check(f.stream(name))
		if err != nil {
			return nil, fmt.Errorf("check the store: %w", err)
		}
		var known damage.Extent
		data, _ := os.ReadFile(f.extentFile()) // written without a sync, so a crash may leave it unreadable
		if name == bus.LogStream && json.Unmarshal(data, &known) == nil {
			s.Expect(known)
		}
		if name == bus.LogStream && len(s.Losses) > 0 {
			s.NameVanished(f.stream("KV_" + bus.RunsBucket))
		}
		if s.Flawed() {
			flawed = append(flawed, s)
		}
	}
	return flawed, nil
}

// lossesOf leaves the caches out.
func lossesOf(flawed []*damage.Stream) (losses []string) {
	for _, s := range flawed {
		if !slices.Contains(caches, s.Name) {
			losses = append(losses, s.Losses...)
		}
	}
	return losses
}

// prepare refuses a store that has lost something, and mends what a crash leaves behind.
func (f files) prepare(log zerolog.Logger, dataDir string, alone bool) error {
	flawed, err := f.check()
	if err != nil {
		return err
	}
	if losses := lossesOf(flawed); len(losses) > 0 {
		const most = 5
		if len(losses) > most {
			losses = append(losses[:most], fmt.Sprintf("and %d more", len(losses)-most))
		}
		advice := fmt.Sprintf("Restore a backup into a new directory with baton restore, or go on with what is left: baton repair --accept-loss --data %s", dataDir)
		if !alone {
			advice = fmt.Sprintf("If the cluster's other servers are sound, move %s away, and this one copies theirs", filepath.Join(f.store, server.JetStreamStoreDir))
		}
		return fmt.Errorf("%w, and was left as it is. %s. %s", ErrDamaged, strings.Join(losses, "; "), advice)
	}
	for _, s := range flawed {
		if err := s.Salvage(""); err != nil {
			return fmt.Errorf("mend %s: %w", s.Name, err)
		}
		if len(s.Losses) > 0 {
			log.Warn().Strs("lost", s.Losses).Msg("a damaged cache was mended: run baton replay to fill it again")
		} else {
			log.Warn().Str("stream", s.Name).Msg("dropped a last write that a crash had cut short: if a run then stands still, run baton replay")
		}
	}
	// The log may be about to lose a torn record, or to be replaced from a backup.
	if err := os.Remove(f.extentFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Repair returns what the stopped store of a data directory has lost. With accept it takes
// the spoilt records out, and returns the folder in which the files are kept as they were.
func Repair(dir string, accept bool) (losses []string, kept string, err error) {
	lock := flock.New(filepath.Join(dir, "store.lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, "", cmp.Or(err, fmt.Errorf("%s is being served, so it was sound when its server started: stop that to check it again", dir))
	}
	defer lock.Close()
	configFile, _ := os.ReadFile(filepath.Join(dir, configMark))
	config, err := serverOptions(Options{Dir: dir, ServerConfig: strings.TrimSpace(string(configFile))})
	if err != nil {
		return nil, "", err
	}
	f := filesOf(config)
	flawed, err := f.check()
	losses = lossesOf(flawed)
	if err != nil || len(losses) == 0 || !accept {
		return losses, "", err
	}
	kept = filepath.Join(dir, "damaged-"+time.Now().UTC().Format("20060102-150405"))
	// The queues and the index may be ahead of what is left, and are made again from it.
	for _, stale := range []string{filepath.Join(f.stream(bus.LogStream), "obs"), f.stream("KV_" + bus.RunsBucket), f.stream("KV_" + kvstate.StateBucket)} {
		err = cmp.Or(err, os.RemoveAll(stale))
	}
	for _, s := range flawed {
		if err == nil && !slices.Contains(caches, s.Name) {
			err = s.Salvage(kept)
		}
	}
	if err == nil {
		err = os.RemoveAll(f.extentFile())
	}
	if _, absent := os.Stat(kept); absent != nil { // files that are gone cannot be kept
		kept = ""
	}
	return losses, kept, err
}

// extent returns how far the running server's log goes.
func (e *embedded) extent() (x damage.Extent, ok bool) {
	info, err := e.Jsz(&server.JSzOptions{Account: e.files.account, Streams: true})
	if err != nil {
		return x, false
	}
	for _, account := range info.AccountDetails {
		for _, s := range account.Streams {
			if s.Name == bus.LogStream {
				return damage.Extent{Last: s.State.LastSeq, Messages: s.State.Msgs}, true
			}
		}
	}
	return x, false
}

// keepExtent records how far the log goes, until the server stops. Only what is surely on disk is recorded.
func (e *embedded) keepExtent(syncedAfter time.Duration) {
	var written damage.Extent
	for {
		x, ok := e.extent()
		if !bus.Sleep(e.running, syncedAfter) {
			return
		}
		if now, _ := e.extent(); ok && x != written && now.Last >= x.Last {
			x.Messages = min(x.Messages, now.Messages) // a prune may have come between
			e.writeExtent(x)
			written = x
		}
		bus.Sleep(e.running, watchEvery)
	}
}

func (e *embedded) writeExtent(x damage.Extent) {
	data, _ := json.Marshal(x)
	_ = os.WriteFile(e.files.extentFile(), data, 0o600) // without it, only a log that was cut short goes unseen
}
