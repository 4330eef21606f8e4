package hashtable

import (
	"accel/memory"
	"accel/vector"
)

const (
	// maxCodes limits the size of a dictionaryCache, which holds a key's id for each combination of one entry from each
	// key column's dictionary.
	maxCodes = 1 << 19
	// Besides a key's id or Absent, an entry of a dictionaryCache can hold these two markers: unknown (not looked up in
	// the hash table yet) and claimed (being looked up for this batch).
	unknown, claimed = -2, -3
)

// dictionaryCache remembers the id of each combination of dictionary entries, when every key column is a dictionary or
// a constant. It is indexed by a row's code, a mixed-radix number with one digit for each dictionary: the index of the
// entry, or Dict.Len for null. With dictionaries of 3 and 2 entries, the indices (2, 1) have the code 2*3 + 1.
type dictionaryCache struct {
	// dictIDs has the DictID of each key column in the last batch. The flag filled says that the key ids cached in
	// d.ids are valid for those dictionaries.
	dictIDs       []uint64
	filled        bool
	ids           []int32
	codes, misses []int32
}

// lookup sets ids[row] to the id of each active row's key. It calls findInTable to set the ids that are not cached,
// with one row for each new combination of dictionary entries, or with all the rows if the cache does not apply.
func (d *dictionaryCache) lookup(
	mem *memory.Consumer, keys []*vector.Vector, rows vector.Rows, ids []int32, findInTable func(vector.Rows),
) {
	if rows.Count() == 0 {
		return
	}
	if !d.prepare(mem, keys, rows.Count()) {
		findInTable(rows)
		return
	}
	d.encode(mem, keys, rows)
	if d.read(rows, ids) {
		return
	}
	d.misses = memory.Resize(mem, d.misses, rows.Count())[:0]
	for _, row := range rows.Positions() {
		if id := &d.ids[d.codes[row]]; *id == unknown {
			*id, d.misses = claimed, append(d.misses, row)
		}
	}
	findInTable(rows.With(d.misses))
	for _, row := range d.misses {
		d.ids[d.codes[row]] = ids[row]
	}
	d.read(rows, ids)
}

// prepare reports whether the cache is worth using for these key columns. If so, it empties the cache unless their
// dictionaries are those of the last batch.
func (d *dictionaryCache) prepare(mem *memory.Consumer, keys []*vector.Vector, count int) bool {
	if d.dictIDs == nil {
		d.dictIDs = make([]uint64, len(keys))
	}
	size, ok := countCodes(keys)
	if !ok {
		return false
	}
	same := true
	for i, v := range keys {
		same = same && v.Form == vector.Dictionary && v.DictID != 0 && v.DictID == d.dictIDs[i]
		d.dictIDs[i] = v.DictID * uint64(vector.Bit(v.Form == vector.Dictionary))
	}
	d.filled = d.filled && same
	// If there are more combinations of dictionary entries than rows, a cache pays only if the dictionaries last for
	// several batches. So wait until a second batch has the same dictionaries.
	if !d.filled && (same || size <= count) {
		d.ids, d.filled = memory.Resize(mem, d.ids, size), true
		vector.Fill(d.ids, unknown)
	}
	return d.filled
}

// countCodes returns the number of combinations of the keys' dictionary entries. It reports false if a dictionaryCache
// cannot serve the keys.
func countCodes(keys []*vector.Vector) (n int, ok bool) {
	n = 1
	for _, v := range keys {
		if v.Form == vector.Dictionary {
			n *= v.Dict.Len + 1
		}
		if n > maxCodes || v.Form != vector.Dictionary && v.Form != vector.Constant {
			return 0, false
		}
	}
	return n, true
}

// encode combines each active row's dictionary indices, one for each key column, into one number: the row's code, which
// indexes the cache. The codes of inactive rows are arbitrary.
func (d *dictionaryCache) encode(mem *memory.Consumer, keys []*vector.Vector, rows vector.Rows) {
	d.codes = memory.Resize(mem, d.codes, rows.N)
	codes, started := d.codes, false
	for _, v := range keys {
		if v.Form == vector.Constant {
			continue
		}
		indices, radix := vector.Values[int32](v)[:len(codes)], int32(v.Dict.Len+1)
		if !started {
			copy(codes, indices)
		} else {
			for row, index := range indices {
				codes[row] = codes[row]*radix + index
			}
		}
		if started = true; v.Nulls != nil {
			for row, null := range v.Nulls[:len(codes)] {
				codes[row] += (radix - 1 - indices[row]) & -int32(vector.Bit(null))
			}
		}
	}
	if !started {
		clear(codes)
	}
}

// read sets the ids of the active rows from the cache, and reports whether it knew them all.
func (d *dictionaryCache) read(rows vector.Rows, ids []int32) bool {
	cached, codes := d.ids, d.codes
	ids = ids[:len(codes)]
	var signs int32
	for _, row := range rows.Positions() {
		id := cached[codes[row]]
		ids[row] = id
		signs |= id - Absent
	}
	return signs >= 0
}

func (d *dictionaryCache) free(mem *memory.Consumer) {
	for _, buffer := range [][]int32{d.ids, d.codes, d.misses} {
		memory.Free(mem, buffer)
	}
	*d = dictionaryCache{}
}
