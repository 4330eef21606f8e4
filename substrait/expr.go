package substrait

import (
	"fmt"
	"strconv"
	"strings"

	"accel/vector"
)

// Expr is a *Field, a *Literal, a *Call, a *Parameter or a *Set. Two expressions have the same String only if they mean
// the same, so the string can serve as the key for finding common subexpressions.
type Expr interface {
	Type() vector.Type
	fmt.Stringer
}

// Field is a column of the input.
type Field struct {
	Index int
	Typ   vector.Type
}

// Literal is a boxed value (see package vector).
type Literal struct {
	Value any
	Typ   vector.Type
}

// Mode says what a call does on overflow and bad input.
type Mode uint8

// Spark's evaluation modes.
const (
	Legacy Mode = iota
	ANSI
	Try
)

func (m Mode) String() string { return [...]string{"LEGACY", "ANSI", "TRY"}[m] }

// The names of the calls that represent Substrait's special forms of expression, and host expressions.
const (
	// Case takes pairs of a condition and a result, followed by the ELSE result.
	Case = "case"
	// In takes a value, followed by the candidates. The first candidate may be a *Set.
	In = "in"
	// GetField takes a struct and an int32 literal, the field's index.
	GetField = "get_field"
	// Host is a host expression, which only Spark can evaluate. Its option "reason" is shown to the user, and its
	// option "name" is the function's name in SQL, if it has one.
	Host = "host"
	// HostValue is a constant that is too large to put in a plan. The task fetches it from Spark when it is first
	// needed.
	HostValue = "host_value"
)

// Call applies a function. The function has the name and the semantics that it has in Spark.
type Call struct {
	Name string
	Args []Expr
	Typ  vector.Type
	Mode Mode
	// HasMode says that the plan stated the mode, so the function must be one that takes account of it.
	HasMode bool
	// Site is the id by which the plugin finds the Spark expression that this call came from, in order to evaluate it
	// or to raise its error. It is 0 if there is none.
	Site int32
	// Options are the further attributes, such as "timezone".
	Options map[string]string
}

// Type implements Expr.
func (f *Field) Type() vector.Type { return f.Typ }

// Type implements Expr.
func (l *Literal) Type() vector.Type { return l.Typ }

// Type implements Expr.
func (c *Call) Type() vector.Type { return c.Typ }

func (f *Field) String() string { return fmt.Sprintf("#%d", f.Index) }

// maxPrintedSize is the size of the largest literal that String prints in full, counting bytes of text and elements.
const maxPrintedSize = 4096

// String prints the literal. It identifies a large one by its address instead, because every task calls String on its
// expressions, and printing a large value would be slow.
func (l *Literal) String() string {
	if roomAfter(l.Value, maxPrintedSize) < 0 {
		return fmt.Sprintf("literal@%p:%s", l, l.Typ)
	}
	return fmt.Sprintf("%#v:%s", l.Value, l.Typ)
}

// roomAfter subtracts the size of a boxed value, in bytes of text and elements, from the size limit room. It stops
// counting once the result is negative, so that testing a huge value is quick.
func roomAfter(value any, room int) int {
	switch value := value.(type) {
	case string:
		return room - len(value) - 1
	case vector.Entries:
		return roomAfter(value.Values, roomAfter(value.Keys, room))
	case []any:
		for i := 0; i < len(value) && room >= 0; i++ {
			room = roomAfter(value[i], room)
		}
	}
	return room - 1
}

func (c *Call) String() string {
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = arg.String()
	}
	text := fmt.Sprintf("%s(%s):%s:%s", c.Name, strings.Join(args, ", "), c.Typ, c.Mode)
	if len(c.Options) > 0 {
		text += fmt.Sprintf("%q", c.Options)
	}
	if c.Name == Host || c.Name == HostValue {
		text += fmt.Sprint("@", c.Site)
	}
	return text
}

// IsComputed reports whether e is anything but a column.
func IsComputed(e Expr) bool {
	_, isColumn := e.(*Field)
	return !isColumn
}

// TypesOf returns the type of each expression.
func TypesOf(exprs []Expr) []vector.Type {
	types := make([]vector.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type()
	}
	return types
}

// Fields returns a reference to each column of a schema.
func Fields(schema []vector.Type) []Expr {
	fields := make([]Expr, len(schema))
	for i, t := range schema {
		fields[i] = &Field{Index: i, Typ: t}
	}
	return fields
}

// Conjuncts splits e at its ANDs, left to right. A nil e has none.
func Conjuncts(e Expr) []Expr {
	if e == nil {
		return nil
	}
	call, ok := e.(*Call)
	if !ok || call.Name != "and" {
		return []Expr{e}
	}
	var conjuncts []Expr
	for _, arg := range call.Args {
		conjuncts = append(conjuncts, Conjuncts(arg)...)
	}
	return conjuncts
}

// And joins conjuncts. It is nil when there are none.
func And(conjuncts []Expr) Expr {
	if len(conjuncts) == 0 {
		return nil
	}
	e := conjuncts[0]
	for _, next := range conjuncts[1:] {
		e = &Call{Name: "and", Args: []Expr{e, next}, Typ: vector.Bool.Type()}
	}
	return e
}

// Walk calls visit for e and each of its subexpressions, parents first. It does nothing if e is nil.
func Walk(e Expr, visit func(Expr)) {
	if e == nil {
		return
	}
	visit(e)
	if call, ok := e.(*Call); ok {
		for _, arg := range call.Args {
			Walk(arg, visit)
		}
	}
}

// MarkColumns sets used[i] for each column i that the expressions read.
func MarkColumns(used []bool, exprs ...Expr) {
	for _, e := range exprs {
		Walk(e, func(e Expr) {
			if field, ok := e.(*Field); ok {
				used[field.Index] = true
			}
		})
	}
}

// ReplaceFields returns a copy of e with each column reference replaced.
func ReplaceFields(e Expr, replace func(*Field) Expr) Expr {
	switch e := e.(type) {
	case *Field:
		return replace(e)
	case *Call:
		call := *e
		call.Args = make([]Expr, len(e.Args))
		for i, arg := range e.Args {
			call.Args[i] = ReplaceFields(arg, replace)
		}
		return &call
	}
	return e
}

// IsNullCheck reports whether e only tests that a column is not null.
func IsNullCheck(e Expr) bool {
	call, ok := e.(*Call)
	if ok = ok && call.Name == "isnotnull" && len(call.Args) == 1; ok {
		_, ok = call.Args[0].(*Field)
	}
	return ok
}

// getStructField is the call for Spark's GetStructField. Its option "ordinal" is the position of the field.
const getStructField = "get_struct_field"

// StructField returns the expression for one field of a struct. It has the form that the plugin sends, which is the
// form by which a scan recognizes a condition on a struct field and skips row groups.
func StructField(parent Expr, ordinal int) *Call {
	options := map[string]string{"ordinal": strconv.Itoa(ordinal)}
	return &Call{Name: getStructField, Args: []Expr{parent}, Typ: parent.Type().Children[ordinal], Options: options}
}

// AsStructField is the inverse of StructField. ok is false for any other kind of expression.
func AsStructField(e Expr) (parent Expr, ordinal int, ok bool) {
	call, ok := e.(*Call)
	if !ok || call.Name != getStructField || len(call.Args) != 1 {
		return nil, 0, false
	}
	ordinal, err := strconv.Atoi(call.Options["ordinal"])
	return call.Args[0], ordinal, err == nil
}
