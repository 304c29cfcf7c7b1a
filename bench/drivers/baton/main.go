// The baton driver does the workload through Baton's public Go API, with agents that are functions.
//
//	baton [flags] api      serve, coordinate and measure, all in this process
//	baton [flags] worker   only serve the agents, on the bus at NATS_URL
//	baton [flags] fill     store -runs finished runs
//	baton [flags] probe    time single calls on a store of -runs runs, on the bus at NATS_URL
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/pprof"

	"golang.org/x/sync/errgroup"

	"example.com/baton"
	"example.com/baton/bench/internal/servers"
	"example.com/baton/bench/internal/workload"
)

var (
	dir       = flag.String("dir", "", "the data folder")
	sync      = flag.Bool("sync", true, "fsync before each acknowledgement")
	replicas  = flag.Int("replicas", 1, "above 1, join a cluster of so many servers in this process")
	profile   = flag.String("cpuprofile", "", "write a CPU profile to this file")
	sizes     workload.Sizes
	errNoMode = errors.New("name a mode: api, worker, fill or probe")
)

// mode is what the driver does while it serves the agents.
type mode struct {
	coordinates bool
	work        func(context.Context, client) error
}

var modes = map[string]mode{
	"api":    {true, func(ctx context.Context, c client) error { return workload.Drive(ctx, sizes, c.run) }},
	"worker": {false, func(context.Context, client) error { return workload.Report(workload.Figures{}) }},
	"fill":   {true, fill},
	"probe":  {false, probe},
}

func main() {
	sizes.Bind(flag.CommandLine)
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	m, ok := modes[flag.Arg(0)]
	if !ok {
		return errNoMode
	}
	options := baton.Options{DataDir: *dir, SyncInterval: !*sync}
	if !m.coordinates {
		options.URL, options.Hosting = os.Getenv("NATS_URL"), baton.HostNever
	} else if *replicas > 1 {
		cluster, err := servers.Start(*dir, *replicas, *sync)
		if err != nil {
			return err
		}
		defer cluster.Stop()
		options.URL, options.Replicas = cluster.URL(), *replicas
	}
	c, err := baton.Connect(ctx, options)
	if err != nil {
		return err
	}
	defer c.Close()
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return fmt.Errorf("profile: %w", err)
		}
		defer pprof.StopCPUProfile()
	}
	return m.run(ctx, client{c})
}

func (m mode) run(ctx context.Context, c client) error {
	daemons, ctx := errgroup.WithContext(ctx)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	start := func(daemon func(ready func()) error) {
		up := make(chan struct{})
		daemons.Go(func() error { return daemon(func() { close(up) }) })
		select {
		case <-up:
		case <-ctx.Done():
		}
	}
	start(func(ready func()) error { return c.Serve(ctx, baton.Worker{Team: team(), Ready: ready}) })
	if m.coordinates {
		start(func(ready func()) error { return c.Coordinate(ctx, baton.Coordinator{Ready: ready}) })
	}
	err := ctx.Err()
	if err == nil {
		err = m.work(ctx, c)
	}
	stop()
	return cmp.Or(daemons.Wait(), err)
}
