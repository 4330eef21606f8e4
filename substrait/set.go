package substrait

import (
	"fmt"
	"slices"
	"sync"

	"accel/parquet"
	"accel/vector"
)

// minSetSize is the number of constants from which an IN list is turned into a Set.
const minSetSize = 64

// Set holds all the constants of a long IN list as a single argument of the call. Walking, copying or compiling the
// expression, which every task does, then costs no more than for one constant.
type Set struct {
	// Values are boxed non-null values of type Typ, sorted by parquet.Compare.
	Values []any
	Typ    vector.Type

	once  sync.Once
	index any
}

// Type implements Expr, with the type of the values.
func (s *Set) Type() vector.Type { return s.Typ }

func (s *Set) String() string { return fmt.Sprintf("set@%p:%s", s, s.Typ) }

// Index returns the structure, such as a hash set, in which IN looks up the set's values. The first task to ask makes
// it by calling build, and all the tasks that share the plan then read it concurrently.
func (s *Set) Index(build func() any) any {
	s.once.Do(func() { s.index = build() })
	return s.index
}

// withSet replaces the arguments of a long IN of constants with the tested value, a Set, and one null if the list has
// any. It returns the arguments of any other IN unchanged.
func withSet(args []Expr) []Expr {
	if len(args) <= minSetSize || args[0].Type().Nested() {
		return args
	}
	set := &Set{Typ: args[0].Type()}
	shortened := []Expr{args[0], set}
	for _, arg := range args[1:] {
		switch literal, ok := arg.(*Literal); {
		case !ok || !literal.Typ.Equal(set.Typ):
			return args
		case literal.Value == nil:
			shortened = append(shortened[:2], literal)
		default:
			set.Values = append(set.Values, literal.Value)
		}
	}
	if set.Values == nil {
		return args
	}
	slices.SortFunc(set.Values, parquet.Compare)
	return shortened
}
