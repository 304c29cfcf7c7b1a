package report

import (
	"slices"

	w "example.com/baton/bench/internal/workload"
)

// The peers. Bare NATS is the floor under Baton, and not one of them.
var (
	syncedPeers = []string{"dbos", "dbos-queues", "langgraph", "temporal"}
	allPeers    = slices.Concat(syncedPeers, []string{"dbos-nosync", "langgraph-nosync", "temporal-nosync"})
)

func one(system string) []string { return []string{system} }

// Targets is what Baton aims for, and what is reported beside that.
var Targets = []Target{
	{"api", "Go API, fsync on, against bare NATS", "baton", w.StepsPerSecond, one("nats"), "", AtLeast, 0.75},
	{"api", "Go API, fsync on, against DBOS in one process", "baton", w.StepsPerSecond, one("dbos"), "", Above, 1},

	{"daemons", "Daemons, fsync on, against bare NATS", "baton-daemons", w.StepsPerSecond, one("nats"), "", AtLeast, 1},
	{"daemons", "Daemons, fsync on, against DBOS through queues", "baton-daemons", w.StepsPerSecond, one("dbos-queues"), "", AtLeast, 2},

	{"interval", "Go API, interval, against bare NATS", "baton-interval", w.StepsPerSecond, one("nats-nosync"), "", AtLeast, 0.5},
	{"interval", "Go API, interval, against the best peer", "baton-interval", w.StepsPerSecond, allPeers, "", AtLeast, 4},
	{"interval", "Daemons, interval, against bare NATS", "baton-daemons-interval", w.StepsPerSecond, one("nats-nosync"), "", AtLeast, 0.5},
	{"interval", "Daemons, interval, against the best peer", "baton-daemons-interval", w.StepsPerSecond, allPeers, "", AtLeast, 4},

	{"latency", "One run at a time: Go API, fsync on", "baton", w.MedianRun, syncedPeers, "", AtMost, 1},
	{"latency", "One run at a time: Go API, interval", "baton-interval", w.MedianRun, allPeers, "", AtMost, 1},
	{"latency", "One run at a time: daemons, against queues", "baton-daemons", w.MedianRun, one("dbos-queues"), "", AtMost, 1},

	{"turns", "Few turns at once, against the model alone", "turns-few", w.TurnsPerSecond, one("turns-few"), w.ModelAllows, AtLeast, 0.9},
	{"turns", "Many turns at once, against the model alone", "turns-many", w.TurnsPerSecond, one("turns-many"), w.ModelAllows, AtLeast, 0.9},
	{"turns", "Memory of `agentd` with many turns", "turns-many", w.PeakMemory, nil, "", Under, 300},
	{"turns", "Many turns at once, against the OpenAI Agents SDK", "turns-many", w.TurnsPerSecond, one("turns-agents"), "", Above, 1},
	{"turns", "Many turns at once, against LangGraph", "turns-many", w.TurnsPerSecond, one("turns-langgraph"), "", Above, 1},
	{"turns", "The most turns at once, against the model alone", "turns-most", w.TurnsPerSecond, one("turns-most"), w.ModelAllows, "", 0},

	{"tokens", "A streamed token, from the model to a follower", "tokens", w.MedianToken, nil, "", Under, 5},

	{"startup", "`baton run`, start to exit", "baton-run", w.FirstRun, nil, "", Under, 250},
	{"startup", "Memory of `baton run`, against peers after one run", "baton-run", w.PeakMemory, syncedPeers, w.FirstMemory, Under, 0.5},
	{"startup", "Memory of `baton run`, against peers under load", "baton-run", w.PeakMemory, syncedPeers, "", Under, 0.5},

	{"stored", "Many stored runs: submit", "stored-many", w.Submit, one("stored-few"), "", AtMost, 1.5},
	{"stored", "Many stored runs: handoff", "stored-many", w.Handoff, one("stored-few"), "", AtMost, 1.5},
	{"stored", "Many stored runs: `baton status RUN`", "stored-many", w.StatusCommand, one("stored-few"), "", AtMost, 1.5},
	{"stored", "Many stored runs: `baton status`", "stored-many", w.ListCommand, one("stored-few"), "", AtMost, 1.5},
	{"stored", "Many stored runs: `Client.Status`", "stored-many", w.StatusCall, one("stored-few"), "", "", 0},
	{"stored", "Many stored runs: a page of `Client.Runs`", "stored-many", w.ListCall, one("stored-few"), "", "", 0},
	{"stored", "Many stored runs: restart", "stored-many", w.Restart, one("stored-few"), "", "", 0},
	{"stored", "Many stored runs: a cold read", "stored-many", w.ColdRead, one("stored-few"), "", "", 0},

	{"growth", "Ten times the calls in a turn", "calls-many", w.TurnCPU, one("calls-few"), "", AtMost, 12},
	{"growth", "The last approvals of a turn, against the first", "approvals", w.LastApproval, one("approvals"), w.FirstApproval, AtMost, 1.5},
	{"growth", "Ten times the runs that wait for one `owns`", "waiting-many", w.EventsPerRun, one("waiting-few"), "", AtMost, 1.5},
	{"growth", "Waiting runs that no later one overtook", "waiting-many", w.ServedInOrder, nil, "", "", 0},
	{"growth", "Memory of `baton report` on a long run", "hops-many", w.ReportMemory, nil, "", Under, 100},
	{"growth", "Memory of `baton show --hop 2` on a long run", "hops-many", w.ShowMemory, nil, "", Under, 100},
	{"growth", "Idle daemons with parked runs", "parked", w.IdleCPU, nil, "", Under, 2},
	{"growth", "Disk for hops that add facts, against their events", "hops-few", w.OnDisk, one("hops-few"), w.Logged, AtMost, 0.2},

	{"replicas", "Three replicas, fsync on, against bare NATS", "baton-r3", w.StepsPerSecond, one("nats-r3"), "", AtLeast, 0.7},
	{"replicas", "Three replicas, no fsync, against bare NATS", "baton-r3-nosync", w.StepsPerSecond, one("nats-r3-nosync"), "", "", 0},
}
