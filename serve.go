package baton

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"example.com/baton/internal/agent"
	"example.com/baton/internal/notify"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

// Worker says which agents a process serves, and with what. Only Team is required.
type Worker struct {
	Team Team
	// Agents picks some of the team's agents. The default is all that are not external.
	Agents []string
	// Tools are added to the built-in ones. An agent gets those that it names.
	Tools []*tools.Tool
	// Providers take the place of the team's providers of the same name. Agents that name none use "default".
	Providers map[string]provider.Provider
	// RequireModel gives [ErrNoModel] where otherwise Echo would stand in for a missing model.
	RequireModel bool

	// Workspace is the folder that agents work in. The default is the current one.
	Workspace string
	// Concurrency is how many turns run at once. The default is 64.
	Concurrency int
	// Lease is how long the worker keeps a turn and its paths once it falls silent: at least 100ms, and 15s by default.
	Lease time.Duration
	// Grace is how long a stopping worker lets calls go on before it cuts them off.
	// By default [Client.Serve] waits for them, and [Client.Run] waits a second.
	Grace time.Duration
	// Ready, if set, is called once the worker takes work.
	Ready func()
	// Changes, if set, brings teams that take the place of Team during [Client.Serve]. Turns under way go on as they
	// began. If a team is wrong, that is logged, and the old one stays.
	Changes <-chan Team

	// Approve, if set, decides gated calls during [Client.Run], one at a time.
	// Nil approves the call, and an error denies it with that reason.
	Approve func(context.Context, Approval) error
	// Answer, if set, answers the agents' questions during [Client.Run], one at a time. An error stops Run, and leaves the run open.
	Answer func(context.Context, Question) (string, error)
	// Stream, if set, gets the pieces of the models' replies during [Client.Run], as [Client.FollowLive] gives them.
	Stream func(Piece)
}

// shortestLease leaves a worker time to show that it lives.
const shortestLease = 100 * time.Millisecond

// Serve runs the worker's agents until ctx ends. It then finishes the steps under
// way, gives their turns back for other workers to go on with, and returns nil.
// Workers that serve the same agent share its work. It also tells the receivers in [Team.Notify].
func (c *Client) Serve(ctx context.Context, w Worker) error {
	config, err := c.prepare(ctx, w)
	if err != nil {
		return err
	}
	defer config.Agents.Close()
	stopNotifying, err := notify.Start(ctx, c.control, c.log, config.Agents.Team)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer func() { stopNotifying() }()
	if err := c.register(ctx, run.RosterOf(config.Agents.Team)); err != nil {
		return unlessStopped(ctx, err)
	}
	config.Changes = func(takeUp func(*agent.Agents) error) {
		eachChange(ctx, w.Changes, func(t Team) {
			stopNext, err := c.changeTeam(ctx, w, t, takeUp)
			c.logChange(ctx, err, t)
			if err == nil {
				stopNotifying()
				stopNotifying = stopNext
			}
		})
	}
	return unlessStopped(ctx, agent.Serve(ctx, c.control, config))
}

// changeTeam has a serving worker take up t, and tells its receivers until stopNotifying is called.
func (c *Client) changeTeam(ctx context.Context, w Worker, t Team, takeUp func(*agent.Agents) error) (stopNotifying func(), err error) {
	if !strings.EqualFold(strings.TrimSpace(t.Name), strings.TrimSpace(w.Team.Name)) {
		return nil, fmt.Errorf("this worker serves the team %s, and only a restart can change that to %s", w.Team.Name, t.Name)
	}
	w.Team = t
	next, err := c.prepare(ctx, w)
	if err != nil {
		return nil, err
	}
	if stopNotifying, err = notify.Start(ctx, c.control, c.log, next.Agents.Team); err != nil {
		next.Agents.Close()
		return nil, err
	}
	if err = c.register(ctx, run.RosterOf(next.Agents.Team)); err == nil {
		err = takeUp(next.Agents)
	}
	if err != nil {
		stopNotifying()
		next.Agents.Close()
		return nil, err
	}
	return stopNotifying, nil
}

// unlessStopped drops the error of a daemon that was told to stop while it started.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// Check returns what [Client.Serve] would refuse in the worker's settings, such as a missing
// model or an unknown tool. It needs no bus and starts no MCP server, so their tools go unchecked.
func (w Worker) Check(ctx context.Context) (err error) {
	if w.Team, err = w.Team.Resolve(); err != nil {
		return err
	}
	fromServer := func(tool string) bool {
		for server := range w.Team.MCPServers {
			if tool == server || strings.HasPrefix(tool, server+"_") {
				return true
			}
		}
		return false
	}
	for i, a := range w.Team.Agents {
		w.Team.Agents[i].Tools = slices.DeleteFunc(slices.Clone(a.Tools), fromServer)
		w.Team.Agents[i].RequireApproval.Tools = slices.DeleteFunc(slices.Clone(a.RequireApproval.Tools), fromServer)
	}
	_, err = w.prepare(ctx, zerolog.Nop(), nil, nil)
	return err
}

func (c *Client) prepare(ctx context.Context, w Worker) (agent.Config, error) {
	return w.prepare(ctx, c.log, []string{c.dataDir}, c.control.Bus.Secrets())
}

// prepare checks a worker's settings, and makes its agents ready.
func (w Worker) prepare(ctx context.Context, log zerolog.Logger, hidden, secrets []string) (config agent.Config, err error) {
	config = agent.Config{Hidden: hidden, Concurrency: cmp.Or(w.Concurrency, 64), Lease: cmp.Or(w.Lease, 15*time.Second),
		Grace: w.Grace, Version: Version(), Log: log, Ready: w.Ready}
	switch {
	case config.Concurrency < 1:
		return config, fmt.Errorf("concurrency must be at least 1, not %d", config.Concurrency)
	case config.Lease < shortestLease:
		return config, fmt.Errorf("the lease must be at least %s, not %s", shortestLease, config.Lease)
	}
	if config.Workspace, err = realFolder(cmp.Or(w.Workspace, ".")); err != nil {
		return config, fmt.Errorf("the workspace: %w", err)
	}
	// Another process may keep its store, and so its token, in the workspace.
	config.Hidden = append(config.Hidden, filepath.Join(config.Workspace, dataDirName))
	resolved, err := resolve(w.Team)
	if err != nil {
		return config, err
	}
	config.Agents, err = agent.Prepare(ctx, agent.Setup{
		Team: resolved, Agents: w.Agents, Tools: w.Tools, Providers: w.Providers, RequireModel: w.RequireModel,
		Workspace: config.Workspace, Secrets: secrets, Log: log,
	})
	return config, err
}

// realFolder returns the one name of a folder, by which its leases are kept.
func realFolder(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", dir)
	}
	return dir, nil
}
