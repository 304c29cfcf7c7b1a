package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"example.com/baton/internal/bus"
)

const (
	lockPoll = 50 * time.Millisecond
	// configMark names the server configuration of a directory that cannot do without it.
	configMark = "needs-config"
)

// directory is a [bus.Directory]. It dials the directory's server, and starts one when it may and must.
type directory struct {
	options Options
	serving *flock.Flock // held by whoever runs the server
	daemon  *flock.Flock // held by a daemon from before it serves, which tells a passing host to yield

	mu      sync.Mutex
	server  *embedded
	leaving bool
	failed  error
}

func openDirectory(ctx context.Context, o Options) (*directory, error) {
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory: %w", err)
	}
	if o.measure == nil {
		o.measure = measureDisk
	}
	d := &directory{options: o}
	d.serving, d.daemon = flock.New(d.path("store.lock")), flock.New(d.path("daemon.lock"))
	if _, err := os.Stat(d.path(".gitignore")); errors.Is(err, fs.ErrNotExist) {
		if err := d.write(".gitignore", "*\n"); err != nil {
			return nil, err
		}
	}
	if o.Role != Daemon {
		return d, nil
	}
	// Others hold this lock for an instant when they look for a daemon, so try for a little while.
	brief, cancel := context.WithTimeout(ctx, 10*lockPoll)
	defer cancel()
	if ok, _ := d.daemon.TryLockContext(brief, lockPoll/5); !ok {
		return nil, fmt.Errorf("%s: %w", o.Dir, ErrServed)
	}
	if _, err := d.serving.TryLockContext(ctx, lockPoll/5); err != nil {
		d.Close()
		return nil, fmt.Errorf("lock %s: %w", o.Dir, err)
	}
	if err := d.serve(); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *directory) Path() string { return d.options.Dir }

func (d *directory) SyncsEachWrite() bool { return !d.options.SyncInterval }

func (d *directory) path(name string) string { return filepath.Join(d.options.Dir, name) }

// write replaces a private file of the directory in one step.
func (d *directory) write(name, content string) error {
	f, err := os.CreateTemp(d.options.Dir, name+".*")
	if err != nil {
		return fmt.Errorf("write to the data directory: %w", err)
	}
	_, err = f.WriteString(content)
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), d.path(name))
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// Dial connects to the directory's server: this process's own, another's, or one that it starts now.
func (d *directory) Dial(_, _ string) (net.Conn, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.server == nil && d.options.Role == Passing && !d.leaving && !d.daemonWants() {
		locked, err := d.serving.TryLock()
		if locked {
			err = d.serve()
		}
		d.failed = err
		if err != nil {
			return nil, errors.Join(err, d.serving.Unlock())
		}
	}
	if d.server != nil {
		return d.server.InProcessConn()
	}
	u, err := d.readURL()
	// A killed host leaves its bus.url behind, and its port may be somebody else's by now.
	if err != nil || !held(d.path("store.lock")) {
		return nil, bus.ErrUnserved
	}
	return net.DialTimeout("tcp", u.Host, 2*time.Second)
}

func (d *directory) Hosts() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.server != nil
}

func (d *directory) ChecksFiles() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.server != nil && !d.server.encrypted
}

func (d *directory) daemonWants() bool { return held(d.path("daemon.lock")) }

// held reports whether some process has the lock file to itself.
func held(path string) bool {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY)) // the default would create the file
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

// serve starts the server. The caller holds store.lock.
func (d *directory) serve() error {
	_ = os.Remove(d.path("bus.url"))
	// Opened alone, a cluster member's store would part from the others', and an account's would look empty.
	if config, err := os.ReadFile(d.path(configMark)); err == nil && d.options.ServerConfig == "" {
		return fmt.Errorf("%s is served with --nats-config %s: start that coordinatord, or delete %s to go on without it",
			d.options.Dir, strings.TrimSpace(string(config)), d.path(configMark))
	}
	config, err := serverOptions(d.options)
	if err != nil {
		return err
	}
	kept := &reserve{dir: config.StoreDir, measure: d.options.measure}
	kept.balance() // on a full disk, this makes the room to start in
	token, err := d.keptToken()
	if err != nil {
		return err
	}
	server, err := embed(d.options, config, token, kept)
	if err != nil {
		return err
	}
	_ = os.Remove(d.path(configMark))
	if server.needsConfig {
		err = d.write(configMark, d.options.ServerConfig+"\n")
	}
	if err = cmp.Or(err, d.write("bus.url", server.url()+"\n")); err != nil {
		server.stop()
		return err
	}
	d.server = server
	go d.restartAfterFailedWrite(server)
	if server.alone {
		server.watchers.Go(func() { d.watchRoom(server) })
	}
	if d.options.Role == Passing {
		go d.yieldToDaemon(server)
	}
	return nil
}

func (d *directory) keptToken() (string, error) {
	if token := os.Getenv("BATON_TOKEN"); token != "" {
		return token, nil
	}
	if kept, _ := os.ReadFile(d.path("token")); len(strings.TrimSpace(string(kept))) > 0 {
		return strings.TrimSpace(string(kept)), nil
	}
	token := rand.Text()
	return token, d.write("token", token+"\n")
}

func (d *directory) yieldToDaemon(server *embedded) {
	for bus.Sleep(server.running, lockPoll) {
		if d.daemonWants() {
			d.stopServer()
		}
	}
}

func (d *directory) readURL() (*url.URL, error) {
	raw, err := os.ReadFile(d.path("bus.url"))
	if err != nil {
		return nil, err
	}
	return url.Parse(strings.TrimSpace(string(raw)))
}

func (d *directory) Login() (user, password string) {
	if u, err := d.readURL(); err == nil {
		password, _ = u.User.Password()
		user = u.User.Username()
	}
	return user, password
}

func (d *directory) Address() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.server != nil && d.server.localListener != nil {
		return d.server.ClientURL()
	}
	if u, err := d.readURL(); err == nil {
		return u.Scheme + "://" + u.Host
	}
	return ""
}

func (d *directory) Failure() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.failed
}

func (d *directory) Leave() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.leaving = true
}

func (d *directory) stopServer() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.server != nil {
		_ = os.Remove(d.path("bus.url"))
		d.server.stop()
		d.server = nil
	}
	_ = d.serving.Unlock()
}

func (d *directory) Close() {
	d.stopServer()
	_ = d.daemon.Unlock()
}
