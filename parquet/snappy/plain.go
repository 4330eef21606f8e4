package snappy

// plainMargin is how many bytes must remain in the input and the output for decodePlain to decode one more Snappy
// element (a literal or a copy). It covers decodePlain's 16-byte moves, which may run past the element.
const plainMargin = 64

// decodePlain is the portable version of decodeAVX2. It decodes Snappy elements (literals and copies) from src[s:] into
// dst[d:]. It stops at one that is malformed, near the end of either slice, or rare: a literal of over 60 bytes, or a
// copy with a 4-byte offset. It returns that element's positions in dst and src.
func decodePlain(dst, src []byte, d, s int) (nextD, nextS int) {
	// Most elements are short. Moving a fixed number of bytes needs no function call, and the next
	// element overwrites the excess.
	type move = [16]byte
	for s+plainMargin <= len(src) && d+plainMargin <= len(dst) {
		in, out := (*[plainMargin]byte)(src[s:]), (*[plainMargin]byte)(dst[d:])
		tag := int(in[0])
		length, offset, size := tag>>2+1, 0, 0
		switch kind := tag & 3; {
		case kind == literal && length <= 60: // A longer literal stores its length in further bytes.
			if length <= len(move{}) {
				*(*move)(out[:]) = move(in[1:])
			} else {
				copy(out[:length], in[1:])
			}
			d, s = d+length, s+1+length
			continue
		case kind == copy1:
			length, offset, size = 4+tag>>2&7, tag>>5<<8|int(in[1]), 2
		case kind == copy2:
			offset, size = int(in[1])|int(in[2])<<8, 3
		default:
			return d, s
		}
		if offset == 0 || offset > d {
			return d, s
		}
		if length <= min(offset, len(move{})) {
			*(*move)(out[:]) = move(dst[d-offset:])
		} else {
			copyEarlier(dst, d, offset, length)
		}
		d, s = d+length, s+size
	}
	return d, s
}
