// Package vector holds the engine's data in memory: types, column vectors and batches.
//
// # Batches and the selection vector
//
// Operators pass rows to each other in a [Batch]: one [Vector] for each column, all with the same N physical rows, at
// most [MaxRows]. The selection vector, Sel, lists the rows that are active, and is nil if all of them are. A filter
// only writes a new selection vector, and moves no data. This is a batch after WHERE price > 10:
//
//	N = 4, Sel = [1, 3]
//
//	row   price: Data   Nulls     city: Data   Dict
//	 0           5      false           1      0 "Oslo"
//	 1          12      false           0      1 "Lima"     active: (12, "Oslo")
//	 2           ?      true            ?
//	 3          40      false           1                   active: (40, "Lima")
//
// The value in an inactive or a null row is arbitrary. A loop may compute on it if that is faster than skipping it,
// but must not follow it (to a string's bytes or a list's elements), and must not let it raise an error.
//
// # Forms
//
// A vector's [Form] is its encoding. These vectors all hold the three values 7, 7, 7:
//
//	Flat         Data [7, 7, 7]                  a value for each row, in the type's Layout
//	Constant     Data [7]                        one value for all the rows
//	Dictionary   Data [1, 1, 1]   Dict [3, 7]    an int32 index for each row
//	Narrow       Data [7, 7, 7]                  int64s, for a decimal whose Layout has 128 bits
//
// Code that takes a vector must accept every form. It can have a loop for each form, read single rows through
// [Vector.Resolve], or call [Builder.Flatten] first.
//
// A string is a 16-byte [View], which holds a short string itself and the address of a long one. A struct has a child
// vector for each field. A list or a map has a [Span] for each row, which is a range of rows in its children:
//
//	[[1, 2], [], [3]]   Data [{0, 2}, {2, 0}, {2, 1}]   Children[0].Data [1, 2, 3]
//
// # Who owns what, and until when
//
// A Vector owns no memory. Its buffers usually belong to a [Builder], which takes them from package memory, outside
// Go's heap. So holding a Vector or a View keeps nothing alive:
//
//   - What a Builder has built is valid until that builder is next reset, reused or freed.
//   - A batch that an operator's Next returns is valid until the next call of that Next.
//   - A vector that you are handed is read-only, and so are its null mask, its dictionary and its children.
//   - [Builder.Gather], [Builder.Flatten], [Builder.Compact] and [Builder.Copy] make shallow copies. The result
//     still points to the source's long strings, and maybe to more, so it is valid only as long as the source.
//   - [Builder.Append] and [Builder.CopyDeep] make deep copies. Use them to keep rows beyond the next batch.
package vector
