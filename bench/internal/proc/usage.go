package proc

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// read returns a file of /proc, or nothing if its process has gone.
func read(format string, args ...any) string {
	text, _ := os.ReadFile("/proc/" + fmt.Sprintf(format, args...))
	return string(text)
}

// field returns the rest of the line that starts with key.
func field(text, key string) string {
	_, rest, _ := strings.Cut("\n"+text, "\n"+key)
	line, _, _ := strings.Cut(rest, "\n")
	return strings.TrimLeft(line, ": \t")
}

// megabytes reads a field that is given in KiB.
func megabytes(text, key string) float64 {
	return sum(strings.Fields(field(text, key+":")), 0) * 1024 / 1e6
}

// sum adds the numbers at some places. One that is missing counts as 0.
func sum(words []string, places ...int) (total float64) {
	for _, at := range places {
		if at < len(words) {
			n, _ := strconv.ParseFloat(words[at], 64)
			total += n
		}
	}
	return total
}

// stat returns the words of a process's stat file after its name, which may hold spaces.
func stat(pid string) []string {
	text := read("%s/stat", pid)
	return strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
}

// PeakMemory returns the most MB that the process has had resident, or 0 once it has ended.
func (p *Process) PeakMemory() float64 {
	return megabytes(read("%d/status", p.cmd.Process.Pid), "VmHWM")
}

// Memory returns the MB that the group's processes and their descendants have resident.
// A page that several share, as PostgreSQL's do, counts once.
func (g *Group) Memory() (total float64) {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			parent := int(sum(stat(e.Name()), 1))
			children[parent] = append(children[parent], pid)
		}
	}
	var family []int
	for _, p := range g.running() {
		family = append(family, p.cmd.Process.Pid)
	}
	for i := 0; i < len(family); i++ {
		total += megabytes(read("%d/smaps_rollup", family[i]), "Pss")
		family = append(family, children[family[i]]...)
	}
	return total
}

// Watch calls gauge at intervals. The function that it returns stops that, and gives the highest reading.
func Watch(every time.Duration, gauge func() float64) (highest func() float64) {
	stop, result := make(chan struct{}), make(chan float64)
	go func() {
		for peak := gauge(); ; peak = max(peak, gauge()) {
			select {
			case <-time.After(every):
			case <-stop:
				result <- max(peak, gauge())
				return
			}
		}
	}()
	return func() float64 {
		close(stop)
		return <-result
	}
}

// Noise starts to count the CPU that goes to others than this process and its children, a hypervisor's other
// guests included. The function that it returns gives the mean in cores, once those children have been waited for.
func Noise() (cores func() float64) {
	const ticksPerSecond = 100
	others := func() float64 {
		busy := sum(strings.Fields(field(read("stat"), "cpu ")), 0, 1, 2, 7) // user, nice, system, steal
		return (busy - sum(stat("self"), 11, 12, 13, 14)) / ticksPerSecond
	}
	start, before := time.Now(), others()
	return func() float64 { return max(0, others()-before) / time.Since(start).Seconds() }
}

// Machine describes the hardware and the system.
func Machine() string {
	return fmt.Sprintf("%d cores of %s, %.0f GB, Linux %s, %s", runtime.NumCPU(), field(read("cpuinfo"), "model name"),
		megabytes(read("meminfo"), "MemTotal")/1000, strings.TrimSpace(read("sys/kernel/osrelease")), runtime.Version())
}
