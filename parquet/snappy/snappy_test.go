package snappy

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	library "github.com/klauspost/compress/snappy"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// randomBlock returns valid Snappy data with every kind of element. The range of the elements' lengths and
// offsets varies from call to call.
func randomBlock(r *rand.Rand) []byte {
	longest, nearest := []int{4, 12, 32, 64}[r.IntN(4)], []int{1, 1, 64}[r.IntN(3)]
	var body []byte
	size := 0
	for range r.IntN(1500) {
		length, offset := 1+r.IntN(longest), nearest+r.IntN(1<<r.IntN(14))
		switch choice := r.IntN(300); {
		case choice == 0:
			body, length = append(body, 61<<2, byte(length), 1), length+257
			body = append(body, bytes.Repeat([]byte{byte(size)}, length)...)
		case offset > size || choice < 100:
			length = min(length, 60)
			body = append(body, byte(length-1)<<2)
			for range length {
				body = append(body, byte(r.Uint32()))
			}
		case choice == 100:
			body = binary.LittleEndian.AppendUint32(append(body, byte(length-1)<<2|copy4), uint32(offset))
		case length >= 4 && length < 12 && offset < 2048:
			body = append(body, byte(offset>>8<<5|(length-4)<<2|copy1), byte(offset))
		default:
			body = binary.LittleEndian.AppendUint16(append(body, byte(length-1)<<2|copy2), uint16(offset))
		}
		size += length
	}
	return append(binary.AppendUvarint(nil, uint64(size)), body...)
}

const fencedBytes = 1 << 18

// fenced returns memory between two inaccessible pages, so that any access out of bounds crashes the test.
func fenced(t testing.TB) []byte {
	page := unix.Getpagesize()
	mapping, err := unix.Mmap(-1, 0, fencedBytes+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(mapping)) })
	inner := mapping[page:][:fencedBytes:fencedBytes]
	require.NoError(t, unix.Mprotect(inner, unix.PROT_READ|unix.PROT_WRITE))
	return inner
}

// agrees checks each decoder that this machine can run against klauspost/compress. It puts the buffers right
// next to the inaccessible pages, to catch overruns.
func agrees(t *testing.T, block, dstSpace, srcSpace []byte) {
	size, err := library.DecodedLen(block)
	if err != nil || size > fencedBytes || len(block) > fencedBytes {
		return
	}
	want, wantErr := library.DecodeStrict(nil, block)
	defer func(avx2, avx512 bool) { hasAVX2, hasAVX512 = avx2, avx512 }(hasAVX2, hasAVX512)
	for _, features := range slices.Compact([][2]bool{{hasAVX2, hasAVX512}, {hasAVX2, false}, {false, false}}) {
		hasAVX2, hasAVX512 = features[0], features[1]
		for _, dst := range [][]byte{dstSpace[:size], dstSpace[fencedBytes-size:]} {
			clear(dst)
			err := Decode(dst, append(srcSpace[fencedBytes-len(block):][:0], block...))
			if wantErr == nil {
				require.NoError(t, err)
				require.True(t, bytes.Equal(want, dst), "the output differs")
			} else {
				require.ErrorIs(t, err, ErrCorrupt)
			}
		}
	}
}

func TestAgreesWithTheLibraryOnSoundAndDamagedBlocks(t *testing.T) {
	r, dst, src := rand.New(rand.NewPCG(1, 2)), fenced(t), fenced(t)
	for range 1500 {
		block := randomBlock(r)
		_, err := library.DecodeStrict(nil, block)
		require.NoError(t, err)
		agrees(t, block, dst, src)
		agrees(t, block[:r.IntN(len(block))], dst, src)
		block[r.IntN(len(block))] = byte(r.Uint32())
		agrees(t, block, dst, src)
	}
}

func TestIntegersThatAscend(t *testing.T) {
	r, dst, src := rand.New(rand.NewPCG(5, 6)), fenced(t), fenced(t)
	for range 300 {
		plain, x := make([]byte, r.IntN(8)), r.Uint64()>>r.IntN(64)
		block, jumps := []byte(nil), 2+r.IntN(200)
		if len(plain) > 0 {
			block = append(append(block, byte(len(plain)-1)<<2), plain...)
		}
		for i := range 1 + r.IntN(2000) {
			if x = x&^0xff | uint64(byte(x)+1); i > 0 && r.IntN(jumps) > 0 {
				block = append(block, literal, byte(x), 3<<2|copy1, 8)
			} else {
				x = r.Uint64()
				block = binary.LittleEndian.AppendUint64(append(block, 7<<2), x)
			}
			plain = binary.LittleEndian.AppendUint64(plain, x)
		}
		block = append(binary.AppendUvarint(nil, uint64(len(plain))), block...)
		require.NoError(t, Decode(dst[:len(plain)], block))
		require.Equal(t, plain, dst[:len(plain)])
		block[r.IntN(len(block))] = byte(r.Uint32())
		agrees(t, block, dst, src)
	}
}

// A copy with offset 0 is corrupt in Snappy, although S2, a superset of the format, reads it as "the previous offset".
func TestAZeroOffsetIsCorrupt(t *testing.T) {
	const twoByteLiteral = 1 << 2
	block := []byte{10, twoByteLiteral, 'a', 'b', copy1, 2, copy1, 0}
	require.ErrorIs(t, Decode(make([]byte, 10), block), ErrCorrupt)
	agrees(t, block, fenced(t), fenced(t))
}

func FuzzDecode(f *testing.F) {
	r, dst, src := rand.New(rand.NewPCG(3, 4)), fenced(f), fenced(f)
	for range 8 {
		f.Add(randomBlock(r))
	}
	f.Fuzz(func(t *testing.T, block []byte) { agrees(t, block, dst, src) })
}
