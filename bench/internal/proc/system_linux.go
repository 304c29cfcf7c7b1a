package proc

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Unprivileged makes a command run as nobody, who is given its folder, if this process is root's.
func Unprivileged(cmd *exec.Cmd) error {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return os.Chown(cmd.Dir, nobody, nobody)
}

// CPUTime returns the processor time that a running process has used. /proc has it only in hundredths of a second.
func (p *Process) CPUTime() time.Duration {
	var used unix.Timespec
	clock := int32(^p.cmd.Process.Pid<<3 | 2) // as clock_getcpuclockid makes it
	_ = unix.ClockGettime(clock, &used)       // a process that has ended fails its trial
	return time.Duration(used.Nano())
}

// Evict drops the files under dir from the page cache, so that they are next read from the disk.
func Evict(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := file.Sync(); err != nil { // a dirty page would stay
			return err
		}
		return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
	})
}
