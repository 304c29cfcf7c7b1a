package workload

import "time"

// Metric names something measured, and ends in its unit.
type Metric string

// Figures are the results of one trial.
type Figures map[Metric]float64

// What is measured of the four-agent workload.
const (
	StepsPerSecond Metric = "steps_per_s"
	MedianRun      Metric = "run_p50_ms"
	SlowRun        Metric = "run_p99_ms"
	FirstRun       Metric = "first_run_ms"
	FirstMemory    Metric = "first_run_mb"
	PeakMemory     Metric = "peak_mb"
)

// What is measured of turns on a slow model, beside [PeakMemory].
const (
	TurnsPerSecond Metric = "turns_per_s"
	ModelAllows    Metric = "model_allows_per_s"
)

// What is measured of a streamed reply: how long a token takes from the model to a follower.
const (
	MedianToken Metric = "token_p50_ms"
	SlowToken   Metric = "token_p99_ms"
)

// What is measured of a store that holds many runs.
const (
	StoredRuns    Metric = "stored_runs"
	Submit        Metric = "submit_ms"
	Handoff       Metric = "handoff_ms"
	StatusCall    Metric = "status_call_ms"
	ListCall      Metric = "list_call_ms"
	StatusCommand Metric = "status_command_ms"
	ListCommand   Metric = "list_command_ms"
	Restart       Metric = "restart_ms"
	ColdRead      Metric = "cold_read_ms"
)

// What is measured of loads that grow. CPU is that of coordinatord and agentd together.
const (
	TurnCPU       Metric = "turn_cpu_ms"
	FirstApproval Metric = "first_approval_cpu_ms"
	LastApproval  Metric = "last_approval_cpu_ms"
	EventsPerRun  Metric = "events_per_run"
	ServedInOrder Metric = "in_order_percent"
	ReportMemory  Metric = "report_mb"
	ShowMemory    Metric = "show_mb"
	Logged        Metric = "logged_mb"
	OnDisk        Metric = "disk_mb"
	IdleCPU       Metric = "idle_core_percent"
)

// Since returns the milliseconds that have passed since start.
func Since(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }
