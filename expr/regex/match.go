package regex

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/rangetable"
)

// memoizeAfter is the number of loop iterations, beyond one for each byte of text, after which a search starts to
// memoize the iterations that failed. Without memoization, some patterns that are fast in Java would take exponential
// time.
const memoizeAfter = 256

// Regex is a pattern and the state of a search. It is not safe for concurrent use.
type Regex struct {
	// Interrupt, if set, is called periodically during a search. After it has returned an error, Find finds nothing.
	Interrupt func() error

	program []instruction
	// lead is the first instruction that is not an opSave. Find uses it to skip positions where no match can start.
	lead  *instruction
	loops int
	names map[string]int
	// unreliable marks the capturing groups whose text Java does not always restore when it backtracks.
	unreliable []bool
	// seesSurrogates is set if the pattern may behave differently in Java on a character that is two UTF-16 code units.
	seesSurrogates bool
	usesCategories bool

	text          []byte
	ascii, unsure bool
	from          int
	// slots holds the start and the end position of each group, or -1 for a group that has not matched.
	slots      []int
	stack      []backtrackPoint
	iterations int
	visited    []uint64

	// fuel counts down to the next call of Interrupt. Each matching attempt subtracts attemptCost from it.
	fuel, attemptCost int
	interrupted       error
	tooLong           bool
}

// backtrackPoint is an entry of the backtracking stack. Its meaning depends on op:
//   - opFork: continue from instruction pc at the position at.
//   - opChars: let the repetition before pc end at another position, between at and limit, and continue from pc.
//   - opSave: restore slot number pc to the value at.
type backtrackPoint struct {
	op            opcode
	pc, at, limit int
}

// Groups is the number of capturing groups.
func (re *Regex) Groups() int { return len(re.unreliable) - 1 }

// Named returns the number of a named group, or -1.
func (re *Regex) Named(name string) int {
	if group, ok := re.names[name]; ok {
		return group
	}
	return -1
}

// CheckGroup returns an error unless the group exists and Group is certain to give the same text for it as Java.
func (re *Regex) CheckGroup(group int) error {
	switch {
	case group < 0 || group > re.Groups():
		return fmt.Errorf("its regular expression has no group %d", group)
	case re.unreliable[group]:
		return fmt.Errorf("it uses group %d of its regular expression, "+
			"which is nested in a repeated group, an atomic group or a lookaround", group)
	}
	return nil
}

// Reset starts a search of a text.
func (re *Regex) Reset(text []byte) {
	re.text, re.from, re.ascii = text, 0, IsASCII(text)
	re.attemptCost = 1 + len(text)>>10
	re.unsure = !re.ascii &&
		(!utf8.Valid(text) || (re.seesSurrogates || re.usesCategories) && bytes.ContainsFunc(text, re.javaMayDiffer))
}

// IsASCII reports whether all bytes of a text are ASCII.
func IsASCII(text []byte) bool {
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		seen |= binary.LittleEndian.Uint64(text)
	}
	for _, b := range text {
		seen |= uint64(b)
	}
	return seen&0x8080808080808080 == 0
}

// java17 has the characters of Unicode 13, which every supported JVM knows. recategorised lists the few of those whose
// general category has changed since.
var java17, recategorised = rangetable.Assigned("13.0.0"), []rune{0x295, 0x1734, 0x1171e}

func (re *Regex) javaMayDiffer(r rune) bool {
	return re.seesSurrogates && r > 0xffff ||
		re.usesCategories && r > unicode.MaxLatin1 && (!unicode.Is(java17, r) || slices.Contains(recategorised, r))
}

// Unsure reports whether Java might have given other results since Reset.
func (re *Regex) Unsure() bool { return re.unsure }

// Span returns the bounds of a group in the latest match, or -1 if the group did not take part. Group 0 is the match.
func (re *Regex) Span(group int) (start, end int) { return re.slots[2*group], re.slots[2*group+1] }

// Group returns the text that a group captured in the latest match, or nil if the group did not take part.
func (re *Regex) Group(group int) []byte {
	if re.slots[2*group+1] < 0 {
		return nil
	}
	return re.text[re.slots[2*group]:re.slots[2*group+1]]
}

// Find moves to the next match, and reports whether there is one.
func (re *Regex) Find() bool {
	text, lead, starts := re.text, re.lead, &re.program[0].starts
	if re.from > 0 && re.from < len(text) && re.slots[0] == re.slots[1] && text[re.from-1] >= 0xf0 {
		// After an empty match, Java advances by one UTF-16 code unit, which here is into the middle of a surrogate
		// pair.
		re.unsure = true
	}
	for i := range re.slots {
		re.slots[i] = -1
	}
	re.iterations, re.visited = 0, re.visited[:0]
	for at := re.from; at <= len(text) && !re.unsure && re.interrupted == nil; at++ {
		if lead.op == opLiteral {
			skipped := bytes.Index(text[at:], lead.literal)
			if skipped < 0 {
				break
			}
			at += skipped
		}
		for at < len(text) && !starts[text[at]] {
			at++
		}
		if end := re.run(0, at, -1); end >= 0 {
			re.slots[0], re.slots[1], re.from = at, end, max(end, at+1)
			return true
		}
		if lead.op == opAnchor && lead.holds == assertion(atStart{}) {
			break
		}
		// The pattern starts with an unbounded repetition such as \w+. A later start within the same run of characters
		// could only reach the end positions that have just failed, so skip the run.
		if lead.op == opChars && lead.max == unbounded {
			end, _ := re.scan(lead, at, unbounded)
			at = max(at, end-1)
		}
	}
	return false
}

// scan passes over at most limit characters that are in the instruction's character class, and returns the end position
// and their count. If limit is unbounded and in.min is at most 1, the count may be of bytes, since callers only compare
// it with in.min.
func (re *Regex) scan(in *instruction, at, limit int) (end, count int) {
	text, members := re.text[at:], &in.members
	if re.ascii || in.bytewise && (limit == unbounded && in.min <= 1 || !members[utf8.RuneSelf]) {
		text = text[:min(limit, len(text))]
		for i, b := range text {
			if !members[b] {
				return at + i, i
			}
		}
		return at + len(text), len(text)
	}
	for ; end < len(text) && count < limit && members[text[end]]; count++ {
		size := 1
		if text[end] >= utf8.RuneSelf {
			var r rune
			if r, size = utf8.DecodeRune(text[end:]); !in.set.has(r) {
				break
			}
		}
		end += size
	}
	return at + end, count
}

// run matches the compiled instructions, from index pc on, against the text from the position at. It returns the end of
// the first match, or -1. Unless the position goal is negative, the match must end exactly there.
func (re *Regex) run(pc, at, goal int) int {
	text, base := re.text, len(re.stack)
	for {
		in, ok := &re.program[pc], true
		pc++
		switch in.op {
		case opLiteral:
			n := len(in.literal)
			ok = n <= len(text)-at && text[at] == in.literal[0] &&
				(n == 1 || string(text[at:at+n]) == string(in.literal))
			at += n
		case opChars:
			at, ok = re.consume(in, pc, at)
		case opFork:
			switch {
			case len(re.stack) >= maxBacktrackPoints:
				re.giveUp()
				ok = false
			case in.loop > 0 && re.seen(in.loop, at):
				ok = false
			case !re.program[pc].starts.admits(text, at):
				pc = in.target
			case re.program[in.target].starts.admits(text, at):
				re.stack = append(re.stack, backtrackPoint{op: opFork, pc: in.target, at: at})
			}
		case opJump:
			pc = in.target
		case opSave:
			re.stack = append(re.stack, backtrackPoint{op: opSave, pc: in.slot, at: re.slots[in.slot]})
			re.slots[in.slot] = at
		case opAnchor:
			ok = in.starts.admits(text, at) && in.holds.at(re, at)
		case opInner:
			at, ok = re.runInner(in, pc, at)
			ok = ok && re.spend()
			pc = in.target
		case opMatch:
			if ok = goal < 0 || at == goal; ok {
				re.stack = re.stack[:base]
				return at
			}
		}
		if !ok {
			if pc, at = re.backtrack(base); pc < 0 {
				return -1
			}
		}
	}
}

// consume matches a repeated character class such as \d+ (an opChars instruction), and returns the text position after
// it. The parameter next is the index of the following instruction. If the repetition could end at several positions,
// consume pushes a backtrackPoint and returns false, so that backtrack tries those positions in Java's order.
func (re *Regex) consume(in *instruction, next, at int) (int, bool) {
	if in.greed == possessive {
		end, count := re.scan(in, at, in.max)
		return end, count >= in.min
	}
	least, count := re.scan(in, at, in.min)
	if count < in.min {
		return at, false
	}
	if in.greed == reluctant && in.max == unbounded {
		re.stack = append(re.stack, backtrackPoint{op: opChars, pc: next, at: least, limit: -1})
		return at, false
	}
	most := in.max
	if most != unbounded {
		most -= in.min
	}
	end, _ := re.scan(in, least, most)
	if in.greed == reluctant {
		least, end = end, least
	}
	if end != least {
		re.stack = append(re.stack, backtrackPoint{op: opChars, pc: next, at: end, limit: least})
	}
	return end, end == least
}

// backtrack pops the stack, and returns the instruction and the position from which to continue. pc is negative if no
// alternative is left above the stack depth base.
func (re *Regex) backtrack(base int) (pc, at int) {
	if !re.spend() {
		re.stack = re.stack[:base]
	}
	for ; len(re.stack) > base; re.stack = re.stack[:len(re.stack)-1] {
		switch top := &re.stack[len(re.stack)-1]; top.op {
		case opSave:
			re.slots[top.pc] = top.at
		case opFork:
			re.stack = re.stack[:len(re.stack)-1]
			return top.pc, top.at
		default:
			if at, more := re.nextEnd(top); at >= 0 {
				if !more {
					re.stack = re.stack[:len(re.stack)-1]
				}
				return top.pc, at
			}
		}
	}
	return -1, 0
}

// nextEnd returns the next position at which the repeated character class that pushed r can end and the rest of the
// pattern can start, or -1. The result more reports whether further positions remain. A negative r.limit marks a
// reluctant repetition such as .*?, whose last possible end has not been searched for.
func (re *Regex) nextEnd(r *backtrackPoint) (end int, more bool) {
	text, starts, at := re.text, &re.program[r.pc].starts, r.at
	if r.limit < 0 {
		for in := &re.program[r.pc-1]; ; at = end {
			if end = at + 1; !in.members.admits(text, at) {
				end = at
			} else if text[at] >= utf8.RuneSelf {
				end, _ = re.scan(in, at, 1)
			}
			if starts.admits(text, at) {
				r.at = end
				return at, end > at
			} else if end == at {
				return -1, false
			}
		}
	}
	step := 1
	if r.limit < at {
		step = -1
	}
	for ; !starts.admits(text, at); at += step {
		if at == r.limit {
			return -1, false
		}
	}
	r.at = at + step
	return at, at != r.limit
}

func (re *Regex) runInner(in *instruction, body, at int) (int, bool) {
	switch in.kind {
	case atomic:
		end := re.run(body, at, -1)
		return end, end >= 0
	case lookahead:
		return at, re.run(body, at, -1) >= 0 != in.negated
	}
	for start, width := at, 0; width <= in.max; width++ {
		if width >= in.min && re.run(body, start, at) >= 0 {
			return at, !in.negated
		}
		if start == 0 {
			break
		}
		_, size := utf8.DecodeLastRune(re.text[:start])
		start -= size
	}
	return at, in.negated
}

// seen reports whether this search has already reached the given repeated group at this text position, and so has
// already failed from there.
func (re *Regex) seen(loop, at int) bool {
	positions := len(re.text) + 1
	if re.iterations++; re.iterations < memoizeAfter+positions {
		return false
	}
	if re.loops*positions > maxVisited {
		re.giveUp()
		return true
	}
	if len(re.visited) == 0 {
		re.visited = append(re.visited, make([]uint64, re.loops*positions/64+1)...)
	}
	i := (loop-1)*positions + at
	word, bit := &re.visited[i/64], uint64(1)<<(i%64)
	seen := *word&bit != 0
	*word |= bit
	return seen
}
