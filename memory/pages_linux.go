package memory

import "golang.org/x/sys/unix"

// adviseHugePages asks Linux to back the mapping with transparent huge pages. A kernel that lacks them refuses, which
// is harmless, so the error is ignored.
func adviseHugePages(mapping []byte) { _ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) }

// movePage replaces the huge page at to with the one at from, without copying it. It reports whether it could, and from
// is then no longer mapped.
func movePage(to, from []byte) bool {
	_, err := unix.MremapPtr(addressOf(from), hugePage, addressOf(to), hugePage, unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED)
	return err == nil
}
