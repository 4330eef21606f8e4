package hashtable

import (
	"encoding/binary"
	"math/bits"

	"accel/memory"
	"accel/vector"
)

// Odd constants with no pattern: the fractions of the golden ratio and of the roots of 3 and 5.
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

// mix adds two words to a hash.
func mix(h, a, b uint64) uint64 { return fold(fold(h^a, golden)^b, root5) }

// mixLong adds more than eight bytes to a hash.
func mixLong(h uint64, b []byte) uint64 {
	order := binary.LittleEndian
	last := order.Uint64(b[len(b)-8:])
	h += uint64(len(b)) * root3
	for ; len(b) > 16; b = b[16:] {
		h = mix(h, order.Uint64(b), order.Uint64(b[8:]))
	}
	if len(b) < 8 {
		return mix(h, 0, last)
	}
	return mix(h, order.Uint64(b), last)
}

// hashInline hashes a key of two or three words; of two, first and middle are the same word.
func hashInline(first, middle, last uint64) uint64 {
	return mix(tableSeed^last*root3, first, middle)
}

// hash hashes the packed keys.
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

// Partitioner hashes keys to split rows for a spill. Equal keys hash alike in any form. Each level's
// hash is independent of the other levels', of a Table's and of the shuffle's.
type Partitioner struct {
	packer     packer
	partitions []int32
}

// NewPartitioner returns a partitioner whose buffers, of a batch's size, belong to mem.
func NewPartitioner(mem *memory.Consumer, types []vector.Type) *Partitioner {
	return &Partitioner{packer: newPacker(mem, newLayout(types))}
}

// Hash returns a hash for each active row, in their order. It lasts until the next call.
func (p *Partitioner) Hash(keys []*vector.Vector, rows vector.Rows, level int) []uint64 {
	if rows.Count() == 0 {
		return nil
	}
	p.packer.pack(keys, rows)
	p.packer.hash(mix(root5, uint64(level), golden))
	return p.packer.hashes
}

// Split returns the active rows of each of n partitions, ascending. They last until the next call.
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
	release(p.packer.mem, &p.partitions)
}
