package aggregates

import (
	"fmt"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

const (
	// fewGroups is the most groups for which ByGroup splits a batch. With so few groups, consecutive rows often
	// update the same state, and each addition waits for the store before it. Summing one group at a time in a
	// register avoids that wait.
	fewGroups = 8
	// minSplitRows is the fewest rows that are worth splitting.
	minSplitRows = 64
)

// Selection is a selection vector that is recomputed for each batch: the rows that an update step should add to the
// state.
type Selection struct {
	set  *Set
	name string
	// Rows are row positions in the current batch, in ascending order.
	Rows []int32

	choose  func(buf []int32) []int32
	buf     []int32
	byGroup []GroupRows
	isSplit bool
	split   []int32
}

// GroupRows is the part of a selection that belongs to one group. Sel is the same as Rows, except that it is nil if
// the group has every row position of the batch, which lets SIMD kernels use their dense loops.
type GroupRows struct {
	Group     int32
	Rows, Sel []int32
}

func (s *Set) newSelection(name string, choose func(buf []int32) []int32) *Selection {
	f := &Selection{set: s, name: name, choose: choose}
	s.selections = append(s.selections, f)
	return f
}

// NewStatefulSelection is NewSelection for rows that depend on the state, such as "each row that is a new maximum". The
// function choose therefore runs during Set.Update, when the rows' groups are known.
func (b *Binder) NewStatefulSelection(name string, choose func(buf []int32) []int32) *Selection {
	f := &Selection{set: b.set, name: name, choose: choose}
	b.OnUpdate(func() error { f.refresh(); return nil })
	return f
}

// NewSelection returns a selection whose rows depend only on the current batch. The function choose runs once for
// each batch, after the arguments are evaluated. It may write the rows into buf, which has room for the whole batch.
// The name identifies the selection in the keys of Share.
func (b *Binder) NewSelection(name string, choose func(buf []int32) []int32) *Selection {
	return b.set.newSelection(name, choose)
}

// AllRows selects every active row that passes the call's FILTER clause.
func (b *Binder) AllRows() *Selection { return b.input.all }

// GroupIDs is the same as Binder.GroupIDs.
func (f *Selection) GroupIDs() []int32 { return f.set.ids }

func (f *Selection) String() string { return f.name }

func (f *Selection) refresh() {
	f.buf = memory.Resize(f.set.scratch(), f.buf, f.set.batch.N)
	f.Rows, f.isSplit = f.choose(f.buf), false
}

// hasAllRows reports whether the selection holds every active row of the batch.
func (f *Selection) hasAllRows() bool { return len(f.Rows) == f.set.batch.Count() }

// NonNull selects the rows in which none of the given arguments is null.
func (b *Binder) NonNull(args ...*Argument) *Selection {
	if len(args) == 0 {
		return b.input.all
	}
	name := fmt.Sprint("non-null", args)
	return Share(b, func() *Selection {
		return b.set.newSelection(name, func(buf []int32) []int32 {
			rows := b.input.all.Rows
			for _, x := range args {
				switch {
				case x.Vector.Nulls == nil:
				case x.Vector.Form != vector.Constant:
					rows = vector.NonNull(x.Vector.Nulls, rows, buf)
				case x.Vector.Nulls[0]:
					return nil
				}
			}
			return rows
		})
	}, name)
}

// Where selects the rows in which a boolean argument has the wanted value.
func (b *Binder) Where(flag *Argument, want bool) *Selection {
	known := b.NonNull(flag)
	return b.set.newSelection(fmt.Sprint(flag, "=", want), func(buf []int32) []int32 {
		if len(known.Rows) == 0 {
			return nil
		}
		return simd.SelectBools(vector.Values[bool](flag.Flat()), want, known.Rows, buf)
	})
}

// ByGroup splits the selection by group, leaving out groups without rows. It reports false if there are too many
// groups, or too few rows, for that to pay off.
func (f *Selection) ByGroup() ([]GroupRows, bool) {
	s := f.set
	if s.groups > 1 && (s.groups > fewGroups || len(f.Rows) < minSplitRows) {
		return nil, false
	}
	// Selections that hold all the rows are equal, so only the first of them is split by group, and the others reuse
	// its result.
	if first := s.selections[0]; f != first && f.hasAllRows() && first.hasAllRows() {
		return first.ByGroup()
	}
	if !f.isSplit {
		f.isSplit, f.byGroup = true, f.byGroup[:0]
		if s.groups == 1 {
			f.addGroup(0, f.Rows)
		} else {
			f.splitRows()
		}
	}
	return f.byGroup, true
}

func (f *Selection) splitRows() {
	// Each group's rows are listed in its own stretch of f.split, and the lists grow side by side. The 80 extra
	// positions in each stretch keep the lists' ends in different CPU cache sets.
	stride := len(f.Rows) + 80
	f.split = memory.Resize(f.set.scratch(), f.split, fewGroups*stride)
	var ends [fewGroups]int
	for group := range ends {
		ends[group] = group * stride
	}
	ids, split := f.set.ids, f.split
	for _, row := range f.Rows {
		end := &ends[ids[row]&(fewGroups-1)]
		split[*end] = row
		*end++
	}
	for group, end := range ends {
		f.addGroup(int32(group), split[group*stride:end])
	}
}

func (f *Selection) addGroup(group int32, rows []int32) {
	if len(rows) > 0 {
		f.byGroup = append(f.byGroup, GroupRows{group, rows, f.set.batch.With(rows).Sel})
	}
}
