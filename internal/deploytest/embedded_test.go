package deploytest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/sync/errgroup"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
)

func host(t *testing.T, config string, args ...any) baton.Options {
	return baton.Options{DataDir: t.TempDir(), Hosting: baton.HostAlways, Listen: "127.0.0.1:0", SyncInterval: true, Wait: true,
		ServerConfig: file(t, "nats.conf", fmt.Sprintf(config, args...))}
}

func TestEmbeddedServerWithItsOwnUsers(t *testing.T) {
	hashed := string(Must(bcrypt.GenerateFromPassword([]byte("her-password"), bcrypt.MinCost))(t))
	for name, c := range map[string]struct{ config, login string }{
		"token":    {`authorization {token: her-password}`, "her-password"},
		"one user": {`authorization {user: ann, password: "` + hashed + `"}`, "ann:her-password"},
		"users":    {`authorization {users: [{user: baton, password: her-password}]}`, "baton:her-password"},
		"accounts": {`accounts {BATON {jetstream: enabled, users: [{user: ann, password: her-password}]}}`, "ann:her-password"},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, o := begin(t), host(t, "%s", c.config)
			daemon := connect(ctx, t, o)
			coordinate(ctx, t, daemon)
			servePair(ctx, t, connect(ctx, t, baton.Options{DataDir: o.DataDir, Hosting: baton.HostNever}))
			pairFinishes(ctx, t, connect(ctx, t, baton.Options{URL: strings.Replace(daemon.Address(), "//", "//"+c.login+"@", 1)}))
			refused(ctx, t, baton.Options{URL: daemon.Address()}, "credentials")
			Equal(t, "the secret is long", len(daemon.Token()) >= len("her-password"), true)
		})
	}
}

func TestEmbeddedServerWithItsOwnTLS(t *testing.T) {
	for _, more := range []string{"verify: true", "handshake_first: true"} {
		t.Run(more, func(t *testing.T) {
			ctx, c := begin(t), certify(t, "bus.example.com")
			o := host(t, "tls {cert_file: %q, key_file: %q, ca_file: %q, timeout: 30, %s}", c.cert, c.key, c.ca, more)
			daemon := connect(ctx, t, o)
			Contains(t, daemon.Address(), "tls://")
			works(ctx, t, connect(ctx, t, baton.Options{DataDir: o.DataDir}))

			_, door, _ := strings.Cut(string(Must(os.ReadFile(filepath.Join(o.DataDir, "bus.url")))(t)), "@")
			refused(ctx, t, baton.Options{URL: strings.TrimSpace(door)}, "credentials")
		})
	}
}

func TestEmbeddedServerRefusesWhatItCannotJoin(t *testing.T) {
	ctx := begin(t)
	refused(ctx, t, host(t, "no_such_setting: 1"), "nats.conf", "no_such_setting")
	refused(ctx, t, host(t, `authorization {token: "$2a$04$hashed"}`), "hashed token")
}

func TestThreeCoordinatorsAreACluster(t *testing.T) {
	ctx, peers := begin(t), threeAddresses(t)
	var options [3]baton.Options
	var clients [3]*baton.Client
	var group errgroup.Group
	for i := range options {
		options[i] = host(t, "server_name: n%d\ncluster {name: baton, listen: %q, routes: [\"nats://%s\", \"nats://%s\"]}", i, peers[i], peers[(i+1)%3], peers[(i+2)%3])
		options[i].Replicas = 3
		group.Go(func() (err error) {
			clients[i], err = tryConnect(ctx, t, options[i])
			return err
		})
	}
	NoError(t, group.Wait())
	stop := coordinate(ctx, t, clients[0])
	coordinate(ctx, t, clients[1])
	coordinate(ctx, t, clients[2])
	servePair(ctx, t, connect(ctx, t, baton.Options{DataDir: options[1].DataDir, Hosting: baton.HostNever}))
	pairFinishes(ctx, t, clients[0])

	stop()
	clients[0].Close()
	// Served alone, this member's copy would take writes that the cluster never sees.
	refused(ctx, t, baton.Options{DataDir: options[0].DataDir}, "--nats-config", "start that coordinatord")
	pairFinishes(ctx, t, clients[2])
}
