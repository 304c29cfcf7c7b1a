package assistanttest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"example.com/baton/internal/testkit"
)

// TrustCodexHooks marks the project's hooks as reviewed, which a person does with /hooks.
func (w *World) TrustCodexHooks() {
	t := w.t
	t.Helper()
	server := w.Command("codex", "app-server")
	requests, replies := testkit.Must(server.StdinPipe())(t), json.NewDecoder(testkit.Must(server.StdoutPipe())(t))
	testkit.NoError(t, server.Start())
	var reply struct {
		ID     int
		Result struct {
			Data []struct {
				Hooks []struct{ Key, CurrentHash string }
			}
		}
	}
	ask := func(id int, method string, params object) {
		testkit.Must(fmt.Fprintln(requests, encode(object{"id": id, "method": method, "params": params})))(t)
		for reply.ID != id {
			testkit.NoError(t, replies.Decode(&reply))
		}
	}
	ask(1, "initialize", object{"clientInfo": object{"name": "test", "version": "1"}})
	ask(2, "hooks/list", object{"cwds": []string{w.Project}})
	testkit.NoError(t, requests.Close())
	testkit.NoError(t, server.Wait())

	settings := string(testkit.Must(os.ReadFile(filepath.Join(w.Home, ".codex/config.toml")))(t))
	for _, hook := range reply.Result.Data[0].Hooks {
		settings += fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
	}
	testkit.WriteFile(t, w.Home, ".codex/config.toml", settings)
}
