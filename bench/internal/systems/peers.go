package systems

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"example.com/baton/bench/internal/cache"
	"example.com/baton/bench/internal/proc"
	"example.com/baton/bench/internal/workload"
)

func bareNATS(replicas int, sync bool) setup {
	const driver = cache.Driver("nats")
	return setup{Needs: []cache.Part{driver}, measure: func(t *trial) (workload.Figures, error) {
		return t.drive(driver.In(t.Cache), "--dir", t.dir, fmt.Sprint("--replicas=", replicas), fmt.Sprint("--sync=", sync))
	}}
}

func langGraph(sync bool) setup {
	const driver = cache.Script("langgraph")
	return setup{Needs: []cache.Part{driver}, measure: func(t *trial) (workload.Figures, error) {
		return t.drive("node", driver.In(t.Cache), "--database", "graph.db", "--synchronous", pick(sync, "FULL", "NORMAL"))
	}}
}

func langGraphTurns(atOnce int) setup {
	const driver = cache.Script("langgraph")
	return peerTurns(atOnce, driver, func(c cache.Cache) (string, string) { return "node", c.Path(string(driver), "turns.js") })
}

func agentsSDKTurns(atOnce int) setup {
	const driver = cache.Python("agents")
	return peerTurns(atOnce, driver, func(c cache.Cache) (string, string) { return driver.Interpreter(c), driver.In(c) })
}

var (
	initdb         = cache.Conda{Package: "postgresql=18", Program: "initdb"}
	postgres       = cache.Conda{Package: initdb.Package, Program: "postgres"}
	temporalServer = cache.Conda{Package: "temporalio-cli", Program: "temporal"}
)

func dbos(queues, sync bool) setup {
	const driver = cache.Driver("dbos")
	return setup{Needs: []cache.Part{driver, initdb, postgres}, measure: func(t *trial) (workload.Figures, error) {
		url, err := t.startPostgres(sync)
		if err != nil {
			return nil, err
		}
		return t.drive(driver.In(t.Cache), "--database", url, fmt.Sprint("--queues=", queues))
	}}
}

// startPostgres returns the URL of a new database, which has the stock settings but for synchronous_commit.
func (t *trial) startPostgres(sync bool) (string, error) {
	port, err := freePort()
	if err != nil {
		return "", err
	}
	create := t.Command(initdb.In(t.Cache), "-D", "pg", "-U", "bench", "-A", "trust", "-E", "UTF8")
	if err := proc.Unprivileged(create); err != nil {
		return "", err
	}
	if _, err := t.Output(create); err != nil {
		return "", err
	}
	serve := t.Command(postgres.In(t.Cache), "-D", "pg", "-h", "127.0.0.1", "-p", port, "-k", "", "-c", "synchronous_commit="+pick(sync, "on", "off"))
	serve.SysProcAttr = create.SysProcAttr
	if _, err := t.Start(serve); err != nil {
		return "", err
	}
	url := "postgres://bench@127.0.0.1:" + port + "/postgres?sslmode=disable"
	return url, t.until(holds(filepath.Join(t.dir, "pg", "postmaster.pid"), "\nready"))
}

func temporal(sync bool) setup {
	const driver = cache.Driver("temporal")
	return setup{Needs: []cache.Part{driver, temporalServer}, measure: func(t *trial) (workload.Figures, error) {
		address, err := t.startTemporal(sync)
		if err != nil {
			return nil, err
		}
		return t.drive(driver.In(t.Cache), "--address", address)
	}}
}

// startTemporal returns the address of a dev server that is set up for speed, and calls nobody.
func (t *trial) startTemporal(sync bool) (string, error) {
	port, err := freePort()
	if err != nil {
		return "", err
	}
	args := []string{"server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port, "--db-filename", "temporal.db",
		"--disable-config-file", "--log-level", "error",
		"--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=" + pick(sync, "FULL", "NORMAL")}
	for _, setting := range []string{
		"frontend.enableServerVersionCheck=false",
		"system.enableActivityEagerExecution=true",
		"matching.numTaskqueueReadPartitions=1",
		"matching.numTaskqueueWritePartitions=1",
		"history.transferProcessorMaxPollRPS=1000", // by default a task waits for up to 50 ms
	} {
		args = append(args, "--dynamic-config-value", setting)
	}
	banner, err := os.Create(filepath.Join(t.dir, "banner"))
	if err != nil {
		return "", err
	}
	defer banner.Close()
	serve := t.Command(temporalServer.In(t.Cache), args...)
	serve.Stdout, serve.Env = banner, append(serve.Env, "TEMPORAL_VERSION_CHECK_DISABLED=1")
	if _, err := t.Start(serve); err != nil {
		return "", err
	}
	return "127.0.0.1:" + port, t.until(holds(banner.Name(), ":"+port))
}

// holds returns a test of whether a file has some text in it yet.
func holds(file, text string) func() bool {
	return func() bool {
		data, _ := os.ReadFile(file)
		return bytes.Contains(data, []byte(text))
	}
}
