package systems

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"example.com/baton/bench/internal/proc"
	"example.com/baton/bench/internal/workload"
)

// driver is a process that reports figures, and waits after each report.
type driver struct {
	process *proc.Process
	input   io.WriteCloser
	output  *os.File
	reports *json.Decoder
}

// startDriver returns a driver and its first report.
func (t *trial) startDriver(cmd *exec.Cmd) (*driver, workload.Figures, error) {
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	output, writing, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	d := &driver{input: input, output: output, reports: json.NewDecoder(output)}
	cmd.Stdout = writing
	d.process, err = t.Start(cmd)
	writing.Close()
	if err != nil {
		output.Close()
		return nil, nil, err
	}
	figures, err := d.report()
	return d, figures, err
}

func (d *driver) report() (figures workload.Figures, err error) {
	if err := d.reports.Decode(&figures); err != nil {
		return nil, cmp.Or(d.finish(), fmt.Errorf("the driver gave no figures: %w", err))
	}
	return figures, nil
}

// next lets the driver go on, and returns its next report.
func (d *driver) next() (workload.Figures, error) {
	_, _ = io.WriteString(d.input, "\n") // if the driver has ended, its report says why
	return d.report()
}

// finish lets the driver end by itself, so that it completes its profile.
func (d *driver) finish() error {
	d.input.Close()
	d.output.Close()
	return d.process.Wait()
}

// drive has a driver do the workload, and adds the time to its first run and the memory of all processes.
func (t *trial) drive(program string, args ...string) (workload.Figures, error) {
	d, _, err := t.startDriver(t.Command(program, append(args, t.Args()...)...))
	if err != nil {
		return nil, err
	}
	return t.follow(d)
}

// follow takes a driver from its first report to its end.
func (t *trial) follow(d *driver) (workload.Figures, error) {
	firstRun, firstMemory := workload.Since(t.began), t.Memory()
	highest := proc.Watch(time.Second, t.Memory)
	figures, err := d.next()
	peak := highest()
	if err != nil {
		return nil, err
	}
	figures[workload.FirstRun], figures[workload.FirstMemory], figures[workload.PeakMemory] = firstRun, firstMemory, peak
	return figures, d.finish()
}
