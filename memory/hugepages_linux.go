package memory

import "golang.org/x/sys/unix"

// adviseHugePages asks Linux to back the mapping with transparent huge pages. A kernel that lacks them refuses, which
// is harmless, so the error is ignored.
func adviseHugePages(mapping []byte) { _ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) }
