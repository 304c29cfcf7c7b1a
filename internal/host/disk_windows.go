package host

import "golang.org/x/sys/windows"

func measureDisk(dir string) (disk, error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return disk{}, err
	}
	var free, size uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, &size, nil)
	return disk{size: int64(size), free: int64(free)}, err
}
