//go:build unix && !linux

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// adopt returns the attributes for the watchdog's child. Orphans go to init
// here, so one that has also left the process group is out of reach.
func adopt() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// escaped lists the processes that must be found before their parents die.
func escaped() []int { return descendants() }

// parents maps every process to its parent.
func parents() map[int]int {
	ps := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=")
	out, _ := ps.Output() // reap may collect ps first, which leaves its output whole
	table := map[int]int{}
	for line := range strings.Lines(string(out)) {
		var pid, parent int
		if _, err := fmt.Sscan(line, &pid, &parent); err == nil && pid != ps.Process.Pid {
			table[pid] = parent
		}
	}
	return table
}
