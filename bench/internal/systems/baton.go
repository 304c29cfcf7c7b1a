package systems

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/baton/bench/internal/cache"
	"example.com/baton/bench/internal/proc"
	"example.com/baton/bench/internal/workload"
)

const (
	batonDriver  = cache.Driver("baton")
	batonCommand = cache.Command("baton")
	coordinatord = cache.Command("coordinatord")
	agentd       = cache.Command("agentd")
)

func goAPI(replicas int, sync bool) setup {
	return setup{Needs: []cache.Part{batonDriver}, measure: func(t *trial) (workload.Figures, error) {
		d, _, err := t.startDriver(t.batonDriver("api", t.Sizes, "--dir", t.data(), fmt.Sprint("--replicas=", replicas), fmt.Sprint("--sync=", sync)))
		if err != nil {
			return nil, err
		}
		return t.follow(d)
	}}
}

// daemons has a worker on the Go API in place of agentd, whose Echo agents would add no decision.
func daemons(sync bool) setup {
	return setup{Needs: []cache.Part{batonDriver, coordinatord}, measure: func(t *trial) (workload.Figures, error) {
		_, url, err := t.startCoordinator(t.data(), "--sync", pick(sync, "always", "interval"))
		if err != nil {
			return nil, err
		}
		worker, _, err := t.startDriver(onBus(url, t.batonDriver("worker", t.Sizes)))
		if err != nil {
			return nil, err
		}
		client, err := t.connect(url)
		if err != nil {
			return nil, err
		}
		defer client.close()
		if _, err := workload.Runner(client.run).Time(t.ctx, 0); err != nil {
			return nil, err
		}
		figures, err := workload.Measure(t.ctx, t.Sizes, client.run)
		if err != nil {
			return nil, err
		}
		return figures, worker.finish()
	}}
}

func (t *trial) data() string { return filepath.Join(t.dir, "data") }

// workspace returns a new folder for agents to work in.
func (t *trial) workspace() (string, error) { return os.MkdirTemp(t.dir, "workspace-") }

func (t *trial) batonDriver(mode string, sizes workload.Sizes, args ...string) *exec.Cmd {
	if t.Profiles != "" {
		args = append(args, "--cpuprofile", filepath.Join(t.Profiles, t.name+"-"+mode+".prof"))
	}
	return t.Command(batonDriver.In(t.Cache), append(append(args, sizes.Args()...), mode)...)
}

// onBus passes the URL in the environment, since it holds a token.
func onBus(url string, cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(cmd.Env, "NATS_URL="+url)
	return cmd
}

// startCoordinator returns the URL of the bus once coordinatord serves the data folder.
func (t *trial) startCoordinator(data string, args ...string) (p *proc.Process, url string, err error) {
	file := filepath.Join(data, "bus.url")
	if err := os.RemoveAll(file); err != nil {
		return nil, "", err
	}
	args = append(args, "--data", data, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
	p, err = t.Start(t.Command(coordinatord.In(t.Cache), args...))
	if err != nil {
		return nil, "", err
	}
	err = t.until(func() bool {
		text, _ := os.ReadFile(file)
		url = strings.TrimSpace(string(text))
		return url != ""
	})
	return p, url, err
}

// writeTeam writes a team file, as JSON.
func (t *trial) writeTeam(provider object, agents ...object) (file string, err error) {
	return t.writeJSON("team.json", object{"team": workload.Team, "providers": object{"default": provider}, "agents": agents})
}

func (t *trial) writeJSON(name string, content object) (file string, err error) {
	text, err := json.Marshal(content)
	if err != nil {
		return "", err
	}
	file = filepath.Join(t.dir, name)
	return file, os.WriteFile(file, text, 0o644)
}

type object = map[string]any
