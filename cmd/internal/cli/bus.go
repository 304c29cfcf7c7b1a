package cli

import (
	"cmp"
	"os"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"example.com/baton"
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
	o := b.Options()
	o.Logger = new(zerolog.New(zerolog.ConsoleWriter{Out: cmd.ErrOrStderr(), NoColor: true, PartsExclude: []string{zerolog.TimestampFieldName}}).Level(zerolog.WarnLevel))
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
