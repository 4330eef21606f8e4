package transition

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// createShared creates the file behind a shared memory region, and returns it with the path by which the JVM can open
// it.
func createShared(dir string, size int64) (*os.File, string, error) {
	if dir != "" {
		return createFile(dir, size)
	}
	fd, err := unix.MemfdCreate("accel-region", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, "", os.NewSyscallError("memfd_create", err)
	}
	path := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd)
	file := os.NewFile(uintptr(fd), path)
	if err = file.Truncate(size); err == nil {
		// Seal the file against shrinking, so that the JVM can never get a SIGBUS on its mapping.
		_, err = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_SEAL)
	}
	if err != nil {
		return nil, "", errors.Join(err, file.Close())
	}
	return file, path, nil
}
