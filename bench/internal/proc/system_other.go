//go:build !linux

package proc

import (
	"errors"
	"os/exec"
	"time"
)

// Unprivileged needs Linux.
func Unprivileged(*exec.Cmd) error { return errors.ErrUnsupported }

// Evict needs Linux.
func Evict(string) error { return errors.ErrUnsupported }

// CPUTime needs Linux.
func (*Process) CPUTime() time.Duration { return 0 }
