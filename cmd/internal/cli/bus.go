package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/term"
)

// Bus is the flags that say which bus to use.
type Bus struct{ options baton.Options }

// Bind adds the flags to a command and its subcommands.
func (b *Bus) Bind(cmd *cobra.Command) {
	f, o := cmd.PersistentFlags(), &b.options
	f.StringVar(&o.URL, "nats", "", "join the NATS servers at `URL`, which may hold a token (default $NATS_URL)")
	f.StringVar(&o.DataDir, "data", "", "the data `DIR` (default .baton at the Git root, else here)")
	f.StringVar(&o.NATSContext, "context", "", "join through the nats CLI's saved context `NAME` (default $NATS_CONTEXT)")
	f.StringVar(&o.Credentials, "creds", "", "NATS credentials `FILE` (default $NATS_CREDS)")
	f.StringVar(&o.TLSCA, "tlsca", "", "`FILE` of the authority that signed the servers' certificates (default $NATS_CA)")
	f.StringVar(&o.TLSCert, "tlscert", "", "client certificate `FILE` (default $NATS_CERT)")
	f.StringVar(&o.TLSKey, "tlskey", "", "client key `FILE` (default $NATS_KEY)")
}

// Options returns the flags, with the environment filling in for those not given.
// It is read here and not as defaults, which help would print.
func (b *Bus) Options() baton.Options {
	o := b.options
	if o.URL == "" && o.NATSContext == "" {
		o.URL, o.NATSContext = os.Getenv("NATS_URL"), os.Getenv("NATS_CONTEXT")
	}
	o.Credentials, o.TLSCA = cmp.Or(o.Credentials, os.Getenv("NATS_CREDS")), cmp.Or(o.TLSCA, os.Getenv("NATS_CA"))
	o.TLSCert, o.TLSKey = cmp.Or(o.TLSCert, os.Getenv("NATS_CERT")), cmp.Or(o.TLSKey, os.Getenv("NATS_KEY"))
	return o
}

// Connect joins the bus for a command of the moment. Warnings go to its standard error.
func (b *Bus) Connect(cmd *cobra.Command) (*baton.Client, error) {
	return connect(cmd, b.Options())
}

func connect(cmd *cobra.Command, o baton.Options) (*baton.Client, error) {
	o.Logger = new(term.Logger(cmd.ErrOrStderr(), false).Level(zerolog.WarnLevel))
	return baton.Connect(cmd.Context(), o)
}

// With returns a command's RunE, which has the bus for as long as it runs.
func (b *Bus) With(run func(cmd *cobra.Command, c *baton.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := b.Connect(cmd)
		if err != nil {
			return err
		}
		defer c.Close()
		return run(cmd, c, args)
	}
}

// Absent reports whether the bus is that of a data directory which does not exist.
func (b *Bus) Absent() bool {
	o := b.Options()
	_, err := os.Stat(b.DataDir())
	return o.URL == "" && o.NATSContext == "" && errors.Is(err, fs.ErrNotExist)
}

// DataDir returns the data directory, whether or not it is the bus.
func (b *Bus) DataDir() string { return cmp.Or(b.options.DataDir, baton.DefaultDataDir()) }

// Existing is [Bus.With] for a command that only looks at runs, or acts on those that exist.
// Where there is no data directory it makes none, and the command sees an empty bus.
func (b *Bus) Existing(run func(cmd *cobra.Command, c *baton.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if !b.Absent() {
			return b.With(run)(cmd, args)
		}
		dir, err := os.MkdirTemp("", "baton-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		c, err := connect(cmd, baton.Options{DataDir: dir, SyncInterval: true})
		if err != nil {
			return err
		}
		defer c.Close()
		err = run(cmd, c, args)
		if errors.Is(err, baton.ErrNotFound) {
			err = fmt.Errorf("%w: there is no data directory %s, and no --nats", err, b.DataDir())
		}
		return err
	}
}

// Filling runs fill, which writes much, on the bus. A data directory that this creates is
// synced once, before Filling returns, and not after each message.
func (b *Bus) Filling(cmd *cobra.Command, fill func(*baton.Client) error) error {
	o := b.Options()
	o.SyncInterval = b.Absent()
	c, err := connect(cmd, o)
	if err != nil {
		return err
	}
	err = fill(c)
	c.Close()
	if err != nil || !o.SyncInterval {
		return err
	}
	return filepath.WalkDir(b.DataDir(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			err = syncEntry(path, entry)
		}
		if errors.Is(err, fs.ErrNotExist) { // a daemon may have taken the directory over
			return nil
		}
		return err
	})
}

func syncEntry(path string, entry fs.DirEntry) error {
	mode := os.O_RDWR // Windows syncs only what is open for writing
	if entry.IsDir() {
		mode = os.O_RDONLY
	}
	f, err := os.OpenFile(path, mode, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); err != nil && !entry.IsDir() { // not every system can sync a folder
		return err
	}
	return nil
}
