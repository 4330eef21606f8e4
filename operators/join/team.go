package join

import (
	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

// teamJoin is the state that the copies of a divided join share; see op.Team. Such a join never spills.
//
// The workers load the inputs as pass.load does, but compare the totals of all of them. When every worker that has
// entered has reached the end of one input, the last of them builds a table of all their rows, which all then probe.
// Each notes for itself which table rows have matched. The last to finish combines those flags, outputs the table rows
// that they call for, and frees the table.
type teamJoin struct {
	// workers counts those that have entered and have not finished probing.
	workers int
	inputs  [2]teamInput
	// chosen says that the build side is known, and is the field build.
	chosen bool
	build  substrait.Side
	// table is nil until it has been built.
	table *sharedTable
	// matched has the table's match flags from the workers that have finished probing.
	matched []bool
}

type teamInput struct {
	// reading counts the workers that have entered and have not reached the end of this input.
	reading int
	bytes   int64
	seen    seen
	// parts has the rows of each worker that has reached the end.
	parts []*teamPart
}

// teamPart is the rows of one input that one worker has read. It has its own account, so that it can change hands.
type teamPart struct {
	buffer
	account *memory.Account
	ended   bool
}

// loadWithTeam is pass.load for a divided join.
func (p *pass) loadWithTeam() error {
	team, shared := p.env.Team, op.TeamState[teamJoin](p.env)
	var own [2]*teamPart
	for side := range own {
		own[side] = &teamPart{buffer: p.buffers[side], account: team.NewAccount()}
		own[side].mem = own[side].account.NewConsumer("a join's table", nil)
	}
	var over bool
	team.Change(func() {
		if over = shared.chosen && shared.workers == 0; !over {
			shared.workers++
			shared.inputs[left].reading++
			shared.inputs[right].reading++
		}
	})
	if over {
		p.enter(finished)
		return nil
	}
	for {
		// A worker at the end of the smaller input waits for the others to reach that end, or to make it the larger.
		var side substrait.Side
		var built bool
		if err := team.Await(func() bool {
			if side, built = p.build, shared.table != nil; side == substrait.EitherSide {
				side = substrait.Side(vector.Bit(shared.inputs[right].bytes <= shared.inputs[left].bytes))
			}
			return built || !shared.chosen && !own[side].ended
		}); err != nil {
			return err
		} else if built {
			return p.probeWithTeam(shared, own)
		}
		if err := p.readWithTeam(shared, side, own[side]); err != nil {
			return err
		}
	}
}

// readWithTeam adds a batch to this worker's part of an input. If that completes the input, it builds the table.
func (p *pass) readWithTeam(shared *teamJoin, side substrait.Side, part *teamPart) error {
	team, in, total := p.env.Team, p.inputs[side], &shared.inputs[side]
	b, err := p.read(side)
	if err != nil {
		return err
	} else if b != nil {
		before := part.tableBytes()
		err = part.add(b, part.mem.Reserve)
		team.Change(func() { total.bytes += part.tableBytes() - before })
		return err
	}
	// Other workers may still have rows, so the opposite input must not take this one for empty.
	part.ended, in.ended = true, false
	part.account.Trim()
	var builds bool
	team.Change(func() {
		if shared.chosen {
			return
		}
		total.reading, total.parts, total.seen = total.reading-1, append(total.parts, part), total.seen.or(in.seen)
		if builds = total.reading == 0; builds {
			shared.chosen, shared.build = true, side
		}
	})
	if !builds {
		return nil
	}
	p.build = side
	return p.buildForTeam(shared, part)
}

func (s seen) or(other seen) seen {
	return seen{row: s.row || other.row, nullKey: s.nullKey || other.nullKey, kept: s.kept || other.kept}
}

// buildForTeam builds the table from the rows of all the workers, in the account of this worker's part.
func (p *pass) buildForTeam(shared *teamJoin, own *teamPart) error {
	total := &shared.inputs[p.build]
	t := p.newTable(buffer{mem: own.mem, types: own.types, chunkRows: own.chunkRows})
	t.team = p.env.Team
	for _, part := range total.parts {
		t.chunks, t.rows, t.bytes = append(t.chunks, part.chunks...), t.rows+part.rows, t.bytes+part.bytes
	}
	table, err := p.finishShared(t, total.seen, p.matchFlagBytes(t.rows))
	if err != nil {
		return err
	}
	if p.tracksMatches(p.build) {
		shared.matched = memory.MakeZeroed[bool](own.mem, t.rows+1)
	}
	if err := own.account.Settle(); err != nil {
		return err
	}
	for _, part := range total.parts {
		part.account.Trim()
	}
	p.env.Team.Change(func() { shared.table = table })
	return nil
}

// probeWithTeam starts probing the finished table, first with the probe rows that this worker has buffered.
func (p *pass) probeWithTeam(shared *teamJoin, own [2]*teamPart) error {
	p.build = shared.build
	probe := own[other(p.build)]
	p.buffers[other(p.build)], p.team, p.probeAccount = probe.buffer, shared, probe.account
	return p.probeShared(shared.table)
}

// leaveTeam follows this worker's last probe row. Unless it is the last worker, it then has no table rows to output.
func (p *pass) leaveTeam() {
	var last bool
	shared := p.team
	p.probeAccount.Close()
	p.env.Team.Change(func() {
		for row, matched := range p.tableMatched {
			shared.matched[row] = shared.matched[row] || matched
		}
		shared.workers--
		last = shared.workers == 0
	})
	if !last {
		p.enter(finished)
		return
	}
	copy(p.tableMatched, shared.matched)
	p.unrefShared = func() {
		for _, part := range shared.inputs[p.build].parts {
			part.account.Close()
		}
	}
}
