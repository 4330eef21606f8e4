package regex

import (
	"errors"
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxProgram is the most instructions that a compiled pattern may have. A counted group such as (ab){5} is unrolled, so
// a short pattern can reach the limit.
const maxProgram = 2000

type opcode uint8

const (
	opLiteral opcode = iota
	// opChars consumes from min to max characters of a set.
	opChars
	// opFork continues with the next instruction, and backtracks to target if that fails. opJump continues at target.
	opFork
	opJump
	// opSave stores the current position in Regex.slots, as the start or the end of a capturing group.
	opSave
	opAnchor
	// opInner runs a lookaround or an atomic group, whose instructions follow it and end in an opMatch. It then
	// continues at target.
	opInner
	opMatch
)

type instruction struct {
	op opcode
	*node
	literal      []byte
	target, slot int
	// loop identifies the opFork (branch) of a repeated group such as (ab)*, so that Regex.seen can remember where it
	// has failed. Such forks are numbered from 1, and other forks have 0.
	loop int
	// members has the bytes with which a character of the instruction's character class can start. If bytewise is set,
	// members has exactly the bytes of those characters, so the text can be scanned without decoding UTF-8.
	members  byteSet
	bytewise bool
	// starts has every byte at which a match from this instruction on can begin. It lets the matcher skip hopeless
	// attempts.
	starts byteSet
}

// Compile compiles a pattern. The error says why the pattern cannot be matched exactly as in Java.
func Compile(pattern string) (*Regex, error) {
	re := &Regex{names: map[string]int{}, unreliable: []bool{false}}
	root, err := re.parse(pattern)
	if err != nil {
		return nil, err
	}
	c := &compiler{Regex: re}
	c.emit(root, context{})
	if c.add(instruction{op: opMatch}); c.err != nil {
		return nil, c.err
	}
	re.slots = make([]int, 2*len(re.unreliable))
	re.analyse()
	return re, nil
}

type compiler struct {
	*Regex
	// sealed is the index of the latest instruction that a jump targets. A character must not be merged into a literal
	// instruction (opLiteral) before that index, since the jump would skip the character.
	sealed int
	err    error
}

// context says which constructs enclose a node.
type context struct {
	// inner is set inside a lookaround or an atomic group, and behind inside a lookbehind.
	inner, behind bool
	// direct is set if the node is itself the body of a repetition. The field looped is set if the node is nested more
	// deeply in such a body.
	looped, direct bool
}

func (c *compiler) add(in instruction) int {
	if len(c.program) >= maxProgram {
		c.err = errors.New("its regular expression is too large once counted repetitions are expanded")
	}
	c.program = append(c.program, in)
	return len(c.program) - 1
}

// here returns the position of the next instruction, for use as a jump target.
func (c *compiler) here() int {
	c.sealed = len(c.program)
	return c.sealed
}

// patchJumps points the given jumps at the next instruction.
func (c *compiler) patchJumps(jumps ...int) {
	for _, jump := range jumps {
		c.program[jump].target = c.here()
	}
}

func (c *compiler) emit(n *node, around context) {
	if around.behind && (n.kind == repetition || n.kind >= atomic || n.max > maxProgram) {
		c.err = errors.New("its regular expression has a lookbehind of unbounded length, " +
			"or one that contains a repeated group, an atomic group or another lookaround")
	}
	if c.err != nil {
		return
	}
	within := context{inner: around.inner, behind: around.behind, looped: around.looped || around.direct}
	switch n.kind {
	case chars:
		c.chars(n)
	case sequence:
		for _, part := range n.parts {
			c.emit(part, within)
		}
	case choice:
		var exits []int
		for _, branch := range n.parts[:len(n.parts)-1] {
			fork := c.add(instruction{op: opFork})
			c.emit(branch, within)
			exits = append(exits, c.add(instruction{op: opJump}))
			c.patchJumps(fork)
		}
		c.emit(n.parts[len(n.parts)-1], within)
		c.patchJumps(exits...)
	case repetition:
		within.direct = n.max > 1 || n.min > 0
		c.repetition(n, within)
	case capture:
		c.unreliable[n.group] = around.inner || around.looped
		c.add(instruction{op: opSave, slot: 2 * n.group})
		c.emit(n.parts[0], within)
		c.add(instruction{op: opSave, slot: 2*n.group + 1})
	case anchor:
		c.add(instruction{op: opAnchor, node: n})
	default:
		n.min, n.max = n.parts[0].width()
		inner := c.add(instruction{op: opInner, node: n})
		c.emit(n.parts[0], context{inner: true, behind: n.kind == lookbehind})
		c.add(instruction{op: opMatch})
		c.patchJumps(inner)
	}
}

func (c *compiler) chars(n *node) {
	if len(n.set) == 1 && n.set[0].first == n.set[0].last && n.min == 1 && n.max == 1 {
		if len(c.program) == c.sealed || c.program[len(c.program)-1].op != opLiteral {
			c.add(instruction{op: opLiteral})
		}
		last := &c.program[len(c.program)-1]
		last.literal = utf8.AppendRune(last.literal, n.set[0].first)
		return
	}
	own := *n
	in := instruction{op: opChars, node: &own, members: n.set.firstBytes()}
	hasAllOthers := slices.ContainsFunc(n.set, func(r charRange) bool {
		return r.first <= utf8.RuneSelf && r.last == unicode.MaxRune
	})
	in.bytewise = hasAllOthers || !in.members[0xc2]
	for b := utf8.RuneSelf; hasAllOthers && b < endOfText; b++ {
		in.members[b] = true
	}
	c.add(in)
}

func (c *compiler) repetition(n *node, within context) {
	for i := 0; i < n.min && c.err == nil; i++ {
		c.emit(n.parts[0], within)
	}
	var exits []int
	for i := n.min; i < n.max && c.err == nil; i++ {
		fork := c.here()
		if c.add(instruction{op: opFork}); n.greed == reluctant {
			exits = append(exits, c.add(instruction{op: opJump}))
			c.patchJumps(fork)
		} else {
			exits = append(exits, fork)
		}
		if !within.inner && within.direct {
			c.loops++
			c.program[fork].loop = c.loops
		}
		if c.emit(n.parts[0], within); n.max == unbounded {
			c.add(instruction{op: opJump, target: fork})
			break
		}
	}
	c.patchJumps(exits...)
}

// analyse computes the bytes at which a match from each instruction can begin (instruction.starts). It then makes a
// repeated character class (opChars) possessive where backtracking into it could never help, as with \d+ followed by a
// comma.
func (re *Regex) analyse() {
	anything, lineEnd := charSet{}.negate().firstBytes(), lineTerminators.firstBytes()
	anything[endOfText], lineEnd[endOfText] = true, true
	for changed := true; changed; {
		changed = false
		for pc := len(re.program) - 1; pc >= 0; pc-- {
			in := &re.program[pc]
			before := in.starts
			switch in.op {
			case opLiteral:
				in.starts[in.literal[0]] = true
			case opChars:
				if in.starts = in.set.firstBytes(); in.min == 0 {
					in.starts.add(re.program[pc+1].starts)
				}
			case opFork:
				in.starts = re.program[pc+1].starts
				in.starts.add(re.program[in.target].starts)
			case opJump:
				in.starts = re.program[in.target].starts
			case opSave:
				in.starts = re.program[pc+1].starts
			case opAnchor:
				if _, ok := in.holds.(ending); ok {
					in.starts = lineEnd
				} else {
					in.starts = re.program[pc+1].starts
				}
			default:
				in.starts = anything
			}
			changed = changed || in.starts != before
		}
	}
	for pc := range re.program {
		in := &re.program[pc]
		if in.op == opChars && (in.min == in.max || !in.members.overlaps(&re.program[pc+1].starts)) {
			in.greed = possessive
		}
	}
	re.lead = &re.program[slices.IndexFunc(re.program, func(in instruction) bool { return in.op != opSave })]
}
