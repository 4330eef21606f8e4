package frame

import (
	"hash/maphash"
	"math/bits"
	"unsafe"

	"github.com/klauspost/compress/s2"

	"accel/vector"
	"accel/vector/simd"
)

const (
	// The encoder gives up on a dictionary if sampleDistinct of the first sampleRows strings are distinct. That tends
	// to happen for columns with about 500 distinct values or more.
	sampleRows, sampleDistinct = 64, 60
	maxEntries                 = vector.MaxRows / 2
	// minCompressed is the fewest bytes that the encoder tries to compress with S2.
	minCompressed = 128
	// If S2 saves less than a third of at least minJudged bytes, the next retryFrames frames do without it.
	minJudged, retryFrames = 2 << 10, 31
)

var textSeed = maphash.MakeSeed()

func (e *Encoder) putStrings(views []vector.View) {
	e.prefetchBytes(views)
	entries, indices := e.findDictionary(views)
	e.putVarint(int64(len(entries)))
	if entries == nil {
		e.putPlainStrings(views)
		return
	}
	e.putPlainStrings(entries)
	putIntegers(e, indices)
}

// prefetchBytes starts loading the long strings into the cache. After a sort or a join they are scattered in memory,
// and this lets their cache misses overlap.
func (e *Encoder) prefetchBytes(views []vector.View) {
	views = views[:min(len(views), vector.MaxRows)]
	addresses, n := temporary[uint64](&e.scratch, len(views)), 0
	for _, view := range views {
		addresses[n] = view.Tail
		n += vector.Bit(!view.Inline())
	}
	simd.PrefetchAddresses(addresses[:n])
}

// findDictionary returns the distinct values in order of first appearance, and the index of each view among them. It
// returns nil if there are too many distinct values, such as more than half of the views.
func (e *Encoder) findDictionary(views []vector.View) (entries []vector.View, indices []int32) {
	limit := min(len(views)/2, maxEntries)
	// slots is a hash table that stays at most half full. A slot holds an entry's index plus one, or 0 if it is empty.
	slots := temporary[uint16](&e.scratch, 2<<bits.Len(uint(limit)))
	clear(slots)
	mask := uint64(len(slots) - 1)
	entries, indices = temporary[vector.View](&e.scratch, limit)[:0], temporary[int32](&e.scratch, len(views))
	for i := range views {
		view := &views[i]
		hash := simd.HashWord(view.Head, bits.RotateLeft64(view.Tail, 8))
		if !view.Inline() {
			if i > 0 && *view == views[i-1] {
				indices[i] = indices[i-1]
				continue
			}
			hash = maphash.Bytes(textSeed, view.Bytes())
		}
		at := hash & mask
		for slots[at] != 0 {
			if entry := &entries[slots[at]-1]; *entry == *view || entry.Equal(view) {
				break
			}
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			if len(entries) == limit || len(entries) == sampleDistinct && i < sampleRows {
				return nil, nil
			}
			entries = append(entries, *view)
			slots[at] = uint16(len(entries))
		}
		indices[i] = int32(slots[at]) - 1
	}
	return entries, indices
}

func (e *Encoder) putPlainStrings(views []vector.View) {
	lengths := temporary[int32](&e.scratch, len(views))
	for i := range views {
		lengths[i] = int32(views[i].Len())
	}
	total, ok := e.putLengths(lengths)
	if !ok {
		return
	}
	text, at := temporary[byte](&e.scratch, total+maxPrefix), 0
	for i := range views {
		views[i].CopyTo(unsafe.Pointer(&text[at]))
		at += int(lengths[i])
	}
	prefix := commonPrefix(text, lengths, total)
	e.putVarint(int64(prefix))
	copy(e.extend(prefix), text)
	if text = text[:total]; prefix > 0 {
		text = stripPrefix(temporary[byte](&e.scratch, total+maxPrefix), text, lengths, prefix)
	}
	e.putText(text)
}

// putText writes bytes, compressed if that is worth its time. The nth text of a frame resembles the nth of the frame
// before it, so one that compressed poorly is not tried again for some frames.
func (e *Encoder) putText(text []byte) {
	if e.texts++; e.texts > len(e.uncompressedFrames) {
		e.uncompressedFrames = append(e.uncompressedFrames, 0)
	}
	total, compressedSize := len(text), 0
	if left := &e.uncompressedFrames[e.texts-1]; *left > 0 {
		*left--
	} else if total >= minCompressed {
		compressed := s2.Encode(temporary[byte](&e.scratch, s2.MaxEncodedLen(total)), text)
		if len(compressed) < total-total/8 {
			text, compressedSize = compressed, len(compressed)
		}
		if 3*len(compressed) > 2*total && total >= minJudged {
			*left = retryFrames
		}
	}
	e.putVarint(int64(compressedSize))
	copy(e.extend(len(text)), text)
}

func (d *Decoder) getStrings(b *vector.Builder, out []vector.View) {
	n := d.getCount(len(out))
	if n == 0 {
		d.getPlainStrings(b, out)
		return
	}
	entries, indices := temporary[vector.View](&d.scratch, n), temporary[int32](&d.scratch, len(out))
	d.getPlainStrings(b, entries)
	getIntegers(d, indices)
	if !simd.Gather(out, entries, indices) {
		d.fail("an index outside its dictionary")
	}
}

func (d *Decoder) getPlainStrings(b *vector.Builder, out []vector.View) {
	total := d.getCount(maxSize)
	lengths := d.getLengths(len(out), total)
	prefix := d.take(d.getCount(maxPrefix))
	compressedSize := d.getCount(maxSize)
	if shortest, _ := simd.Bounds(lengths, nil); int(shortest) < len(prefix) {
		d.fail("a prefix that is longer than its string")
	}
	if d.err != nil {
		return
	}
	if total == 0 {
		clear(out)
		return
	}
	d.size += total
	var text []byte
	if len(prefix) == 0 {
		text = b.Arena.Alloc(total)
		d.getText(text, compressedSize)
	} else {
		rest := temporary[byte](&d.scratch, total+maxPrefix)[:total-len(out)*len(prefix)]
		d.getText(rest, compressedSize)
		text = b.Arena.Alloc(total + maxPrefix)
		restorePrefix(text, rest, lengths, prefix)
	}
	data := unsafe.Pointer(unsafe.SliceData(text))
	for i, length := range lengths {
		out[i] = vector.ViewAt(data, int(length))
		data = unsafe.Add(data, length)
	}
}

func (d *Decoder) getText(text []byte, compressedSize int) {
	if compressedSize == 0 {
		copy(text, d.take(len(text)))
	} else if !decompress(text, d.take(compressedSize)) {
		d.fail("text that cannot be decompressed")
	}
}

func decompress(text, compressed []byte) bool {
	if size, err := s2.DecodedLen(compressed); err != nil || size != len(text) {
		return false
	}
	_, err := s2.Decode(text, compressed)
	return err == nil
}
