package memory

import (
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapAnonymous maps size bytes, followed by padding that SIMD loops may overrun (see Slack). A large mapping is padded
// to a multiple of the huge page size, because Linux aligns it for huge pages only then. Untouched padding costs
// nothing.
func mapAnonymous(size int) []byte {
	length := size + 1<<pageBits
	if size >= hugePage {
		length = (size/hugePage + 1) * hugePage
	}
	const access, flags = unix.PROT_READ | unix.PROT_WRITE, unix.MAP_PRIVATE | unix.MAP_ANON
	address, err := unix.MmapPtr(-1, 0, nil, uintptr(length), access, flags)
	if err != nil {
		panic(fmt.Sprintf("the system refused %d bytes of memory: %v", length, err))
	}
	mapping := unsafe.Slice((*byte)(address), length)[:size]
	if size >= hugePage {
		adviseHugePages(mapping)
	}
	return mapping
}

// unmap unmaps the whole capacity of a slice.
func unmap(memory []byte) {
	if cap(memory) == 0 {
		return
	}
	if err := unix.MunmapPtr(addressOf(memory), uintptr(cap(memory))); err != nil {
		panic(fmt.Sprintf("unmapping a buffer: %v", err))
	}
}

// hugePagesOf divides a large mapping into the huge pages within its length, and what lies before and after them.
func hugePagesOf(mapping []byte) (before []byte, pages [][]byte, after []byte) {
	start := int(-uintptr(addressOf(mapping)) % hugePage)
	end := start + (len(mapping)-start)/hugePage*hugePage
	return mapping[:start:start], slices.Collect(slices.Chunk(mapping[start:end], hugePage)), mapping[end:]
}

func addressOf(memory []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(memory)) }
