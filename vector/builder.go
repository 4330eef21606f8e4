package vector

import "accel/memory"

// Builder owns the memory of one vector, and reuses it from batch to batch. It allocates nothing until it is used. Once
// FreeAll has been called on its memory.Consumer, its buffers are gone, and it must not be used again.
type Builder struct {
	// Vector is what has been built. It is valid until the next Reset.
	Vector
	// Arena holds the bytes of long strings until the next Reset.
	Arena memory.Arena

	mem      *memory.Consumer
	data     []byte
	nulls    []bool
	children []*Builder
	// sources and childSources are scratch lists of rows, for copying.
	sources, childSources []int32
}

// NewBuilder returns a builder of an empty flat vector.
func NewBuilder(mem *memory.Consumer, t Type) *Builder {
	b := &Builder{Vector: Vector{Type: t}, Arena: memory.NewArena(mem), mem: mem}
	b.children = NewBuilders(mem, t.Children)
	b.Children = Vectors(b.children)
	return b
}

// NewBuilders returns a builder for each type.
func NewBuilders(mem *memory.Consumer, types []Type) []*Builder {
	builders := make([]*Builder, len(types))
	for i, t := range types {
		builders[i] = NewBuilder(mem, t)
	}
	return builders
}

// Vectors returns the vectors that the builders build.
func Vectors(builders []*Builder) []*Vector {
	vectors := make([]*Vector, len(builders))
	for i, b := range builders {
		vectors[i] = &b.Vector
	}
	return vectors
}

// Child is the builder of one of a nested vector's children.
func (b *Builder) Child(i int) *Builder { return b.children[i] }

// Reset starts a flat vector of n rows with arbitrary values and no nulls. A struct's fields get n
// rows too; the children of a list or a map start empty.
func (b *Builder) Reset(n int) *Vector {
	b.start(Flat, 0, 0)
	b.Extend(n)
	return &b.Vector
}

// ResetNarrow starts a wide decimal vector of n rows in Narrow form, and returns its values.
func (b *Builder) ResetNarrow(n int) []int64 {
	b.start(Narrow, n, 8)
	return Values[int64](&b.Vector)
}

// ResetDictionary starts a vector of n rows in Dictionary form, and returns its indices.
func (b *Builder) ResetDictionary(n int, dict *Vector, id uint64) []int32 {
	b.start(Dictionary, n, 4)
	b.Dict, b.DictID = dict, id
	return Values[int32](&b.Vector)
}

func (b *Builder) start(form Form, n, width int) {
	b.Arena.Reset()
	b.data = memory.Resize(b.mem, b.data, n*width)
	b.Form, b.Len, b.Data, b.Nulls, b.Dict, b.DictID = form, n, b.data, nil, nil, 0
	for i, child := range b.children {
		b.Children[i] = child.Reset(0)
	}
}

// Extend adds n rows to a flat vector, and returns the index of the first. The new rows have arbitrary values and are
// not null. The buffers may move, so slices taken earlier from Values or Nulls are no longer valid.
func (b *Builder) Extend(n int) int {
	first := b.Len
	b.Len += n
	b.data = memory.Grow(b.mem, b.data, b.Len*b.Type.Layout().Width())
	b.Data = b.data
	if b.Nulls != nil {
		b.nulls = memory.Grow(b.mem, b.nulls, b.Len)
		b.Nulls = b.nulls
		clear(b.Nulls[first:])
	}
	switch b.Type.Kind {
	case Null:
		Fill(b.NullMask()[first:], true)
	case Struct, Variant:
		for _, field := range b.children {
			field.Extend(n)
		}
	}
	return first
}

// Presize gives a flat vector's values room for n rows in all. It does not affect children.
func (b *Builder) Presize(n int) {
	b.data = memory.Grow(b.mem, b.data, max(n, b.Len)*b.Type.Layout().Width())[:len(b.data)]
	b.Data = b.data
}

// NullMask returns the vector's Nulls for writing. If it had none, it gets one with no row null. A caller that makes a
// struct null through the mask must make its fields null too, as SetNull does.
func (b *Builder) NullMask() []bool {
	if b.Nulls == nil {
		b.nulls = memory.Resize(b.mem, b.nulls, b.Len)
		b.Nulls = b.nulls
		clear(b.Nulls)
	}
	return b.Nulls
}

// SetNull makes a row null.
func (b *Builder) SetNull(row int) {
	b.NullMask()[row] = true
	if b.Type.HasFields() {
		for _, field := range b.children {
			field.SetNull(row)
		}
	}
}

// NewView copies s and returns a view of the copy, which is valid until the next Reset.
func (b *Builder) NewView(s []byte) View { return CopyView(&b.Arena, s) }

// Size is the number of bytes that the builder holds.
func (b *Builder) Size() int {
	size := cap(b.data) + cap(b.nulls) + b.Arena.Size()
	for _, child := range b.children {
		size += child.Size()
	}
	return size
}

// Trim frees the builder's scratch lists. Call it when the vector is finished and will be kept for a long time.
func (b *Builder) Trim() {
	memory.Free(b.mem, b.sources)
	memory.Free(b.mem, b.childSources)
	b.sources, b.childSources = nil, nil
	for _, child := range b.children {
		child.Trim()
	}
}

// Free gives the builder's memory back and leaves it empty and usable.
func (b *Builder) Free() {
	b.Arena.Free()
	memory.Free(b.mem, b.data)
	memory.Free(b.mem, b.nulls)
	for _, list := range [][]int32{b.sources, b.childSources} {
		memory.Free(b.mem, list)
	}
	for _, child := range b.children {
		child.Free()
	}
	empty := Vector{Type: b.Type, Children: Vectors(b.children)}
	*b = Builder{Vector: empty, Arena: b.Arena, mem: b.mem, children: b.children}
}

// Fill sets every element of s to value.
func Fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}
