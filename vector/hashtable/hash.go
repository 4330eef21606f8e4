package hashtable

import (
	"encoding/binary"
	"math/bits"

	"accel/memory"
	"accel/vector"
)

// Odd multipliers with no pattern in their bits: the fractional parts of the golden ratio and of the square roots of 3
// and 5.
const (
	golden    = 0x9e3779b97f4a7c15
	root3     = 0xbb67ae8584caa73b
	root5     = 0x3c6ef372fe94f82b
	tableSeed = root3
)

func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// mix mixes two words into the hash h.
func mix(h, a, b uint64) uint64 { return fold(fold(h^a, golden)^b, root5) }

// mixLong mixes b, which must be longer than eight bytes, into the hash h.
func mixLong(h uint64, b []byte) uint64 {
	le := binary.LittleEndian
	last := le.Uint64(b[len(b)-8:])
	h += uint64(len(b)) * root3
	for ; len(b) > 16; b = b[16:] {
		h = mix(h, le.Uint64(b), le.Uint64(b[8:]))
	}
	if len(b) < 8 {
		return mix(h, 0, last)
	}
	return mix(h, le.Uint64(b), last)
}

// hashInline hashes a key that is packed into two or three 64-bit words. For a key of two words, the arguments first
// and middle are the same word.
func hashInline(first, middle, last uint64) uint64 {
	return mix(tableSeed^last*root3, first, middle)
}

// hash fills p.hashes with a hash of each key that the packer has packed into 64-bit words.
func (p *packer) hash(seed uint64) {
	keys, words := p.keys, p.words
	p.hashes = memory.Resize(p.mem, p.hashes, len(keys)/words)
	hashes := p.hashes
	vector.Fill(hashes, seed)
	for w := 0; w < 2*p.views; w += 2 {
		for i, h := range hashes {
			if view := viewAt(keys[i*words+w:], 0); view.Inline() {
				hashes[i] = mix(h, view.Head, view.Tail)
			} else {
				hashes[i] = mixLong(h, view.Bytes())
			}
		}
	}
	for w := 2 * p.views; w < words; w += 2 {
		next := min(w+1, words-1)
		for i, h := range hashes {
			hashes[i] = mix(h, *at(keys, i*words+w), *at(keys, i*words+next))
		}
	}
}

// Partitioner splits rows by the hash of their keys, for a spill. Equal keys get equal hashes, whatever the form of
// their vectors. Each level of recursive partitioning uses a hash that is independent of the other levels', of a
// Table's and of the shuffle's, so rows that one of those put together are spread out again.
type Partitioner struct {
	packer     packer
	partitions []int32
}

// NewPartitioner returns a partitioner whose buffers, of a batch's size, belong to mem.
func NewPartitioner(mem *memory.Consumer, types []vector.Type) *Partitioner {
	return &Partitioner{packer: newPacker(mem, newLayout(types))}
}

// Hash returns one hash for each active row, in the order of the selection vector. The result is valid until the next
// call.
func (p *Partitioner) Hash(keys []*vector.Vector, rows vector.Rows, level int) []uint64 {
	if rows.Count() == 0 {
		return nil
	}
	p.packer.pack(keys, rows)
	p.packer.hash(mix(root5, uint64(level), golden))
	return p.packer.hashes
}

// Split divides the active rows among n partitions, and returns a selection vector for each. The result is valid until
// the next call.
func (p *Partitioner) Split(keys []*vector.Vector, rows vector.Rows, level, n int) [][]int32 {
	hashes := p.Hash(keys, rows, level)
	counts := make([]int, n)
	for i, h := range hashes {
		hashes[i], _ = bits.Mul64(h, uint64(n))
		counts[hashes[i]]++
	}
	p.partitions = memory.Resize(p.packer.mem, p.partitions, len(hashes))
	lists, rest := make([][]int32, n), p.partitions
	for i, count := range counts {
		lists[i], rest = rest[:0:count], rest[count:]
	}
	for i, row := range rows.Positions() {
		lists[hashes[i]] = append(lists[hashes[i]], row)
	}
	return lists
}

// Free gives the buffers back, and leaves the partitioner usable.
func (p *Partitioner) Free() {
	p.packer.free()
	freeBuffer(p.packer.mem, &p.partitions)
}
