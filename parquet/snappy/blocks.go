package snappy

// blockBytes is the size of the blocks that Snappy's reference encoder compresses independently. No copy
// element refers to data before the start of its block.
const blockBytes = 64 << 10

// Blocks finds the longest prefix of the Snappy data `elements` that consists of whole 64 KiB blocks, and decodes to no
// more than `most` bytes. It returns the prefix's size before and after decoding. The argument left is the decoded size
// of all the remaining data, whose last block may be short. The result is 0, 0 if no block ends within that limit, as
// happens when the encoder did not use blocks.
func Blocks(elements []byte, most, left int) (encoded, decoded int) {
	for in, out := 0, 0; in < len(elements) && out < most; {
		tag := elements[in]
		n := int(tag>>2) + 1
		switch in++; tag & 3 {
		case 0:
			if extra := n - 60; extra > 0 {
				if in+extra > len(elements) {
					return encoded, decoded
				}
				n = 1
				for i, b := range elements[in:][:extra] {
					n += int(b) << (8 * i)
				}
				in += extra
			}
			in += n
		case 1:
			n, in = int(tag>>2&7)+4, in+1
		case 2:
			in += 2
		case 3:
			in += 4
		}
		if out += n; (out%blockBytes == 0 || out == left) && in <= len(elements) && out <= min(most, left) {
			encoded, decoded = in, out
		}
	}
	return encoded, decoded
}
