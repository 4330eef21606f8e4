package json

import (
	"accel/expr/record"
	"accel/vector"
)

// kinds is a set of the types that Spark's JsonInferSchema gives to values.
type kinds uint8

const (
	nullKind kinds = 1 << iota
	stringKind
	longKind
	doubleKind
	booleanKind
	objectKind
	arrayKind
)

// mostPaths bounds the memory of examples. Past it, every line with an unknown path is kept.
const mostPaths = 20_000

// path is a place in the documents, such as $.items[*].price.
type path struct {
	seen     kinds
	name     string
	members  map[string]*path
	elements *path
	// first is the member that came first in the latest object here, and following the member that came after this one.
	// They predict the next member, which saves a lookup.
	first, following *path
	// object numbers the latest object that had this member.
	object int
}

// sighting is a kind of value at a path.
type sighting struct {
	at   *path
	kind kinds
}

// examples is the record.Decoder that NewExamples returns.
type examples struct {
	scanner
	root           path
	paths, objects int
	// fresh has what the current line is the first to show.
	fresh []sighting
}

// NewExamples returns a decoder for the lines from which Spark infers a schema. It skips a line if earlier lines have
// had the same kinds of value at all of its paths, because merging a type into the schema a second time changes
// nothing. It leaves the rows of out to its caller.
func NewExamples() record.Decoder { return &examples{} }

func (e *examples) Decode(block *record.Block, _ *vector.Builder, verdicts []record.Verdict) {
	e.eachRecord(block, verdicts, func(int) bool {
		e.fresh = e.fresh[:0]
		if e.require(e.peek() == '{') {
			e.visit(&e.root)
		}
		if !e.unsure {
			for _, s := range e.fresh {
				s.at.seen |= s.kind
			}
		}
		return len(e.fresh) > 0
	})
	for row, verdict := range verdicts {
		if verdict == record.Unusual {
			verdicts[row] = record.Decoded
		}
	}
}

func (e *examples) visit(at *path) {
	if kind := e.consume(at); at.seen&kind == 0 && len(e.fresh) < mostPaths {
		e.fresh = append(e.fresh, sighting{at, kind})
	}
}

// consume passes over the next value, and returns its kind.
func (e *examples) consume(at *path) kinds {
	switch e.peek() {
	case '{':
		e.members(at)
		return objectKind
	case '[':
		if at.elements == nil {
			at.elements = e.newPath("")
		}
		for more := e.enter('['); more && at.elements != nil; more = e.next('[') {
			e.visit(at.elements)
		}
		return arrayKind
	case '"':
		if len(e.string()) == 0 {
			return nullKind
		}
		return stringKind
	case 't', 'f':
		e.boolean()
		return booleanKind
	case 'n':
		e.null()
		return nullKind
	}
	text, whole := e.number()
	if !whole {
		return doubleKind
	}
	// A larger integer is a decimal, whose precision counts.
	_, fits := record.Integer[int64](text)
	e.require(fits)
	return longKind
}

func (e *examples) members(at *path) {
	e.objects++
	object, predicted := e.objects, &at.first
	for more := e.enter('{'); more; more = e.next('{') {
		if key := e.key(); *predicted == nil || (*predicted).name != string(key) {
			*predicted = e.member(at, key)
		}
		// Spark keeps both fields if a name occurs twice.
		member := *predicted
		if !e.require(member != nil && member.object != object) {
			return
		}
		member.object, predicted = object, &member.following
		e.visit(member)
	}
}

func (e *examples) member(at *path, key []byte) *path {
	member := at.members[string(key)]
	if member == nil {
		if member = e.newPath(string(key)); member == nil {
			return nil
		}
		if at.members == nil {
			at.members = map[string]*path{}
		}
		at.members[member.name] = member
	}
	return member
}

// newPath returns nil, and leaves the line to Spark, if there are too many paths. A long name counts as several.
func (e *examples) newPath(name string) *path {
	if !e.require(e.paths < mostPaths) {
		return nil
	}
	e.paths += 1 + len(name)/100
	return &path{name: name}
}
