package proc

import (
	"bytes"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// executable names this program even after its file was replaced or deleted.
func executable() (string, error) { return "/proc/self/exe", nil }

// adopt makes the watchdog the parent of every orphan below it, so that no
// daemon gets away, and returns the attributes for its child.
func adopt() *syscall.SysProcAttr {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, the process group still dies
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// escaped lists the processes that must be found before their parents die.
// Here there are none: orphans come to the watchdog.
func escaped() []int { return nil }

// parents maps every process to its parent.
func parents() map[int]int {
	entries, _ := os.ReadDir("/proc")
	table := make(map[int]int, len(entries))
	for _, e := range entries {
		pid, err := strconv.Atoi(e.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + e.Name() + "/stat") // pid (name) state parent ...
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			table[pid], _ = strconv.Atoi(string(fields[1]))
		}
	}
	return table
}
