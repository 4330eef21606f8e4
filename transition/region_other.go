//go:build !linux

package transition

import (
	"errors"
	"os"
)

// createShared creates the file behind a shared memory region, and returns it with the path by which the JVM can open
// it.
func createShared(dir string, size int64) (*os.File, string, error) {
	if dir == "" {
		return nil, "", errors.New("this platform has no memfd, so a folder for shared memory files must be given")
	}
	return createFile(dir, size)
}
