//go:build unix

package host

import (
	"golang.org/x/sys/unix"

	"example.com/baton/internal/bus"
)

func measureDisk(dir string) (disk, error) {
	var fs unix.Statfs_t
	err := unix.Statfs(dir, &fs)
	bytes := func(blocks uint64) int64 { return int64(min(float64(blocks)*float64(fs.Bsize), bus.NoLimit)) }
	return disk{size: bytes(fs.Blocks), free: bytes(fs.Bavail)}, err
}
