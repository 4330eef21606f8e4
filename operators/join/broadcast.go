package join

import (
	"context"
	"errors"
	"fmt"

	"accel/memory"
	"accel/operators/op"
)

// sharedTable is a table that one task builds and several probe: the tasks of an executor if it is of a broadcast, or
// the workers of a divided join.
type sharedTable struct {
	table *table
	sets  []*keySet
	seen  seen
}

// useSharedTable starts probing the executor's shared table if the build side is a broadcast, and builds that table if
// no task has yet. If the shared table does not fit in memory, or another task takes too long to build it, this task
// goes on to build a table of its own, which can spill.
func (p *pass) useSharedTable() error {
	in, probe := p.inputs[p.build], p.inputs[other(p.build)]
	from, ok := in.operator.(broadcast)
	if !ok {
		return nil
	}
	key := fmt.Sprintln("join", from.ID(), in.projected, in.keyAt, in.stored, in.preserved, p.keysOnly(p.build))
	for i := range probe.keys {
		key += fmt.Sprintln(probe.pushable(i))
	}
	value, unref, err := p.env.Shared.Get(p.env.Context, key, p.buildShared)
	if exhausted := (*memory.ExhaustedError)(nil); errors.As(err, &exhausted) || errors.Is(err, op.ErrStillBuilding) {
		from.Rewind()
		in.ended, in.failure = false, nil
		return nil
	} else if err != nil {
		return err
	}
	p.unrefShared = unref
	return p.probeShared(value.(*sharedTable))
}

func (p *pass) probeShared(shared *sharedTable) error {
	in, probe := p.inputs[p.build], p.inputs[other(p.build)]
	p.table, p.shared, p.sources[p.build], in.seen = shared.table, true, nil, shared.seen
	in.ended = true
	p.env.Metrics["build_rows"] += int64(p.table.rows)
	p.pushKeySets(probe, shared.sets)
	if p.tracksMatches(p.build) {
		if err := p.reserve(p.matchFlagBytes(p.table.rows)); err != nil {
			return err
		}
	}
	p.startProbing()
	return nil
}

func (p *pass) buildShared(account *memory.Account) (any, error) {
	in, mem := p.inputs[p.build], account.NewConsumer("a broadcast join's table", nil)
	t := p.newTable(buffer{mem: mem, types: in.types, chunkRows: p.env.BatchRows})
	t.latestFirst = len(t.keyAt) > 0
	for {
		if p.env.Context.Err() != nil {
			return nil, context.Cause(p.env.Context)
		}
		b, err := in.next()
		if err != nil {
			return nil, err
		} else if b == nil {
			break
		}
		if err := t.add(b, mem.Reserve); err != nil {
			return nil, err
		}
	}
	return p.finishShared(t, in.seen, 0)
}

// finishShared builds a table whose rows have been buffered, with its runtime filters. See table.build for extra.
func (p *pass) finishShared(t *table, rows seen, extra int64) (*sharedTable, error) {
	b := newBuildScratch(p.env.Scratch, t.mem.Reserve)
	defer b.free()
	if err := t.build(b, p.inputs[p.build].stored, extra); err != nil {
		return nil, err
	}
	sets, err := p.keySets(t, p.inputs[other(p.build)], t.mem)
	if t.freeSpillState(); err == nil && t.store != nil {
		err = t.store.addSharedDictionaries()
	}
	return &sharedTable{table: t, sets: sets, seen: rows}, err
}
