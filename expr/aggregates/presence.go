package aggregates

import "accel/vector"

// Presence records which groups have had at least one row of a selection. It takes no memory for as long as the
// selection has held every row, because every group then has had one.
type Presence struct {
	seen      *FixedState[bool]
	ungrouped bool
}

// Presence starts recording which groups have had a row of the selection.
func (b *Binder) Presence(f *Selection) Presence {
	return Share(b, func() Presence {
		s := b.set
		p := Presence{NewLazyFixedState[bool](b), s.config.Ungrouped}
		b.OnUpdate(func() error {
			if p.seen.Values == nil && !p.ungrouped {
				if f.hasAllRows() {
					return nil
				}
				vector.Fill(p.seen.Allocate()[:s.oldGroups], true)
			}
			seen, ids := p.seen.Allocate(), s.ids
			if s.groups == 1 {
				seen[0] = seen[0] || len(f.Rows) > 0
				return nil
			}
			for _, row := range f.Rows {
				seen[ids[row]] = true
			}
			return nil
		})
		return p
	}, "presence", f)
}

func (p Presence) inAllGroups() bool { return p.seen.Values == nil && !p.ungrouped }

// NullIfAbsent wraps an output so that it is null for the groups that have had no selected row.
func (p Presence) NullIfAbsent(o Output) Output {
	emit := o.Emit
	o.Emit = func(out *vector.Builder, groups []int32) error {
		if err := emit(out, groups); err != nil || p.inAllGroups() {
			return err
		}
		for i, group := range groups {
			if !p.seen.At(group) {
				out.SetNull(i)
			}
		}
		return nil
	}
	return o
}

// PresenceFlag returns a boolean column. It equals ifSeen for the groups that have had a selected row, and the
// opposite for the other groups.
func (b *Binder) PresenceFlag(p Presence, ifSeen bool) Output {
	emit := func(out *vector.Builder, groups []int32) error {
		if p.inAllGroups() {
			out.Constant(ifSeen, len(groups))
			return nil
		}
		flags := vector.Values[bool](out.Reset(len(groups)))
		for i, group := range groups {
			flags[i] = p.seen.At(group) == ifSeen
		}
		return nil
	}
	return Output{Type: vector.Bool.Type(), Emit: emit, PassThrough: b.PassConstant(ifSeen)}
}
