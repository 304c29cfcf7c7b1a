package deploytest

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"example.com/baton"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
)

func TestToken(t *testing.T) {
	ctx := begin(t)
	address := startWith(t, "authorization {token: the-right-token}").Addr().String()
	works(ctx, t, connect(ctx, t, baton.Options{URL: "nats://the-right-token@" + address}))
	said := refused(ctx, t, baton.Options{URL: "nats://a-wrong-token@" + address}, address, "does not accept these credentials")
	Equal(t, "the error holds the token", strings.Contains(said, "a-wrong-token"), false)
}

func TestCredentialsFile(t *testing.T) {
	ctx := begin(t)
	public := func(k nkeys.KeyPair) string { return Must(k.PublicKey())(t) }
	operator, system := Must(nkeys.CreateOperator())(t), Must(nkeys.CreateAccount())(t)
	preload := fmt.Sprintf("%s: %s\n", public(system), Must(jwt.NewAccountClaims(public(system)).Encode(operator))(t))
	// userOfNewAccount returns a credentials file.
	userOfNewAccount := func(issuer nkeys.KeyPair, storage int64) string {
		account, user := Must(nkeys.CreateAccount())(t), Must(nkeys.CreateUser())(t)
		claims := jwt.NewAccountClaims(public(account))
		claims.Limits.DiskStorage, claims.Limits.MemoryStorage = storage, storage
		if issuer == operator {
			preload += fmt.Sprintf("%s: %s\n", public(account), Must(claims.Encode(issuer))(t))
		}
		token := Must(jwt.NewUserClaims(public(user)).Encode(account))(t)
		return file(t, "user.creds", string(Must(jwt.FormatUserConfig(token, Must(user.Seed())(t)))(t)))
	}
	good, plain, stranger := userOfNewAccount(operator, jwt.NoLimit), userOfNewAccount(operator, 0), userOfNewAccount(system, 0)
	url := startWith(t, "operator: %s\nsystem_account: %s\nresolver: MEMORY\nresolver_preload {\n%s}",
		Must(jwt.NewOperatorClaims(public(operator)).Encode(operator))(t), public(system), preload).ClientURL()

	works(ctx, t, connect(ctx, t, baton.Options{URL: url, Credentials: good}))
	refused(ctx, t, baton.Options{URL: url, Credentials: plain}, "JetStream on", "account")
	refused(ctx, t, baton.Options{URL: url, Credentials: stranger}, "does not accept these credentials")
	refused(ctx, t, baton.Options{URL: url, Credentials: good + ".missing"}, "user.creds.missing")
	Equal(t, "with the flag", newShell(t).submit("pair", "work", "--nats", url, "--creds", good), "joined")
}

func TestMutualTLS(t *testing.T) {
	ctx, c := begin(t), certify(t, "127.0.0.1")
	url := startWith(t, "tls {cert_file: %q, key_file: %q, ca_file: %q, verify: true, timeout: 30}", c.cert, c.key, c.ca).ClientURL()
	works(ctx, t, connect(ctx, t, baton.Options{URL: url, TLSCA: c.ca, TLSCert: c.cert, TLSKey: c.key}))
	refused(ctx, t, baton.Options{URL: url, TLSCA: certify(t, "127.0.0.1").ca}, "--tlsca")
	refused(ctx, t, baton.Options{URL: url, TLSCA: c.ca}, "--tlscert")
	Equal(t, "with the flags", newShell(t).submit("pair", "work", "--nats", url, "--tlsca", c.ca, "--tlscert", c.cert, "--tlskey", c.key), "joined")
}

func TestContextOfTheNATSCommand(t *testing.T) {
	ctx, c, home := t.Context(), certify(t, "127.0.0.1"), t.TempDir()
	url := startWith(t, "tls {cert_file: %q, key_file: %q, timeout: 30}\nauthorization {user: ann, password: her-password}", c.cert, c.key).ClientURL()
	t.Setenv("XDG_CONFIG_HOME", home)
	dir := filepath.Join(home, "nats", "context")
	NoError(t, os.MkdirAll(dir, 0o700))
	NoError(t, os.WriteFile(filepath.Join(dir, "work.json"), fmt.Appendf(nil, `{"url": %q, "user": "ann", "password": "her-password", "ca": %q}`, url, c.ca), 0o600))
	works(ctx, t, connect(ctx, t, baton.Options{NATSContext: "work"}))
	refused(ctx, t, baton.Options{NATSContext: "play"}, `unknown context "play"`)
	Equal(t, "with the flag", newShell(t).submit("pair", "work", "--context", "work"), "joined")
}

func TestServersThatCannotDo(t *testing.T) {
	ctx := begin(t)
	refused(ctx, t, baton.Options{URL: start(t, &server.Options{Host: "127.0.0.1", Port: -1}).ClientURL()}, "must have JetStream on")
	refused(ctx, t, baton.Options{URL: startWith(t, "").ClientURL(), Replicas: 3}, "needs a NATS cluster")

	old := Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer old.Close()
	go func() {
		if conn, err := old.Accept(); err == nil {
			defer conn.Close()
			fmt.Fprint(conn, "INFO {\"server_name\": \"elder\", \"version\": \"2.10.29\", \"headers\": true, \"max_payload\": 1048576}\r\n")
			for buffer := make([]byte, 4096); err == nil; {
				var n int
				if n, err = conn.Read(buffer); strings.Contains(string(buffer[:n]), "PING") {
					fmt.Fprint(conn, "PONG\r\n")
				}
			}
		}
	}()
	refused(ctx, t, baton.Options{URL: old.Addr().String()}, `"elder"`, "2.10.29", "2.12 or later")
}

func TestDaemonsWaitForTheBusAndOutliveIt(t *testing.T) {
	ctx, address := begin(t), natstest.Reserve(t)
	config := file(t, "nats.conf", fmt.Sprintf("listen: %q\njetstream {store_dir: %q}", address, t.TempDir()))
	connected := connectSoon(ctx, t, baton.Options{URL: address})
	first := start(t, Must(server.ProcessConfigFile(config))(t))
	c := connected()
	coordinate(ctx, t, c)
	servePair(ctx, t, c)
	pairFinishes(ctx, t, c)

	first.Shutdown()
	first.WaitForShutdown()
	second := start(t, Must(server.ProcessConfigFile(config))(t))
	pairFinishes(ctx, t, c)
	Equal(t, "clients of the new server", second.NumClients(), 1)
}
