package transition

import (
	"errors"
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"

	"accel/memory"
	"accel/proto/accelpb"
)

const (
	// regionBytes is the initial size of a region. It is large enough that a round trip to the JVM (about 50
	// µs) is small beside the work on the region's contents, and small enough to stay in a core's L2 cache.
	regionBytes = 1 << 20
	// maxRegionBytes is the largest region. The JVM cannot map 2 GiB or more as one buffer.
	maxRegionBytes = math.MaxInt32 - 2*regionBytes
	// A region of more than largeRegionBytes is freed after it has been used largeRegionUses times. One large row then
	// does not hold memory until the task ends, while a series of large rows seldom pays for a new mapping.
	largeRegionBytes, largeRegionUses = 8 * regionBytes, 32
)

// Regions creates and owns the regions of memory that one fragment shares with the JVM.
type Regions struct {
	mem   *memory.Consumer
	dir   string
	slots []*slot
	made  int64
}

// NewRegions returns a set of regions whose memory is charged to mem. If dir is empty, each region is a
// sealed memfd, which the JVM opens through /proc. Otherwise each is a file in dir.
func NewRegions(mem *memory.Consumer, dir string) *Regions { return &Regions{mem: mem, dir: dir} }

// Close frees all regions. The JVM's own mappings of them stay valid until it unmaps them.
func (r *Regions) Close() {
	for _, s := range r.slots {
		s.free()
	}
}

// slot holds the current shared memory region for one purpose, such as the fragment's output or one adapter's input.
// The region is created on first use, and replaced when it is too small.
type slot struct {
	owner   *Regions
	number  int32
	file    *os.File
	mapping []byte
	// data is the part of the mapping that the JVM may use. memory.Slack more bytes follow it, for kernels
	// that read past the end of a buffer.
	data   []byte
	region *accelpb.Region
	uses   int
}

func (r *Regions) newSlot() *slot {
	s := &slot{owner: r, number: int32(len(r.slots))}
	r.slots = append(r.slots, s)
	return s
}

// reuse is called when the contents of the shared memory region are no longer needed. It frees a region of more than
// largeRegionBytes once that has been used more than largeRegionUses times.
func (s *slot) reuse() {
	if s.uses++; s.uses > largeRegionUses && len(s.data) > largeRegionBytes {
		s.free()
	}
}

// ensure makes sure that s holds a shared memory region of at least n bytes. If the region has to be replaced, its
// contents are lost.
func (s *slot) ensure(n int) error {
	if s.region != nil && n <= len(s.data) {
		return nil
	}
	if n > maxRegionBytes {
		return fmt.Errorf("a batch of %d bytes is too large to share with the JVM; the limit is %d", n, maxRegionBytes)
	}
	s.free()
	size := min(int(memory.Footprint(max(n+memory.Slack, regionBytes))), maxRegionBytes+regionBytes)
	file, path, err := createShared(s.owner.dir, int64(size))
	if err != nil {
		return fmt.Errorf("creating %d bytes of shared memory: %w", size, err)
	}
	s.file = file
	s.mapping, err = unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return &os.PathError{Op: "mmap", Path: path, Err: err}
	}
	s.owner.mem.Charge(int64(size))
	s.owner.made++
	s.data = s.mapping[:size-memory.Slack]
	s.region = &accelpb.Region{Id: s.owner.made, Slot: s.number, Path: path, Size: int64(len(s.data))}
	return nil
}

func (s *slot) free() {
	if s.mapping != nil {
		s.owner.mem.Charge(-int64(len(s.mapping)))
		_ = unix.Munmap(s.mapping) // munmap fails only for an invalid address, which this is not.
	}
	if s.file != nil {
		s.file.Close()
		if s.owner.dir != "" {
			os.Remove(s.file.Name())
		}
	}
	*s = slot{owner: s.owner, number: s.number}
}

// createFile creates a region's file in dir. It fills the file with zeros, so that a full disk gives an error
// here, instead of a SIGBUS when the mapping is first written.
func createFile(dir string, size int64) (*os.File, string, error) {
	file, err := os.CreateTemp(dir, "accel-region-")
	if err != nil {
		return nil, "", err
	}
	zeros := make([]byte, 64<<10)
	for left := size; left > 0 && err == nil; left -= int64(len(zeros)) {
		_, err = file.Write(zeros[:min(left, int64(len(zeros)))])
	}
	if err != nil {
		return nil, "", errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return file, file.Name(), nil
}
