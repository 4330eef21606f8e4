package aggregates

import (
	"fmt"
	"slices"

	"accel/expr"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

// Config holds what a Set of aggregate calls needs from the operator that runs it.
type Config struct {
	// Exprs compiles arguments and filters. Its Memory holds the buffers whose size is bounded by one batch.
	Exprs *expr.Compiler
	// Budget is optional. If it is set, the caller must run Set.Evaluate inside Budget.Next, which retries with
	// fewer rows when their values take too much memory.
	Budget *expr.Budget
	// State is the memory for all that grows with the groups. The caller must reserve Set.Growth bytes in it before
	// each update.
	State *memory.Consumer
	// Ungrouped says that there is exactly one group, which may get no rows. Otherwise every group that Set.Resize
	// adds must have a row in the next Set.Update.
	Ungrouped bool
	// Frames says that each group is the frame of a window function.
	Frames bool
	// ObjectBuffers is the field of that name in substrait.Aggregate: Spark's buffers are JVM objects.
	ObjectBuffers bool
}

// Set holds the state of several aggregate calls (Substrait's "measures") for groups that are numbered from zero.
// For each batch, the caller runs Evaluate, Growth, Resize and Update, in that order. Between Evaluate and Growth
// it may emit and clear the state, which is how it spills.
type Set struct {
	config   Config
	measures []substrait.Measure
	bound    []Outputs
	// columns are the output columns that the plan asks for: each call's result or its buffer. The field buffers
	// has the buffer columns of every call, which are what a spill writes.
	columns, buffers []Output

	inputs            []*filteredInput
	conditionalInputs []*filteredInput
	selections        []*Selection
	updateSteps       []func() error
	states            []groupState
	bytesStates       []*BytesState
	shared            map[string]any
	growsWithInput    bool
	// keepsValues says that a call declares Function.KeepsValues, and keepsSummary that one with a serialized buffer
	// does not.
	keepsValues, keepsSummary bool

	batch *vector.Batch
	// ids gives the group of each row of the batch, by row position.
	ids []int32
	// groups is the number of groups, and oldGroups is that number as it was at the end of the last Update.
	groups, oldGroups int
	// rows counts the rows in the state, and duplicates the values that it has dropped because it had them already.
	rows, duplicates int
	passed           []*vector.Vector
}

// NewSet binds the calls, and allocates no state. Its error is shown to the user as the reason why Spark runs the
// operator.
func NewSet(config Config, measures []substrait.Measure) (*Set, error) {
	s := &Set{config: config, measures: measures, shared: map[string]any{}}
	for _, m := range measures {
		if err := s.bind(m); err != nil {
			return nil, err
		}
	}
	compiler := config.Exprs
	if config.Budget != nil {
		compiler = config.Budget.Compiler()
	}
	for _, l := range s.inputs {
		if err := l.compile(compiler); err != nil {
			return nil, err
		}
	}
	for _, l := range s.conditionalInputs {
		if err := l.compile(config.Exprs); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Set) bind(m substrait.Measure) error {
	function, known := registry[m.Call.Name]
	switch {
	case !known:
		return fmt.Errorf("the aggregate function %s is not supported", m.Call.Name)
	case slices.Contains(s.config.Exprs.Disabled, function.Name):
		return fmt.Errorf("the aggregate function %s is disabled by spark.accel.disabledFunctions", function.Name)
	}
	if err := m.Call.CheckOptions(function.Options); err != nil {
		return fmt.Errorf("the aggregate function %s is not supported here, because %w", function.Name, err)
	}
	b := &Binder{set: s, input: s.inputFor(m.Filter), Call: m.Call, Merging: m.FromBuffer}
	bound, err := function.Bind(b)
	if err != nil {
		return err
	}
	columns, made := []Output{bound.Result}, bound.Result.Type
	buffer := vector.StructOf(typesOf(bound.Buffer)...)
	if m.ToBuffer {
		columns, made = bound.Buffer, buffer
	}
	if !made.Equal(m.Call.Typ) {
		return fmt.Errorf("the aggregate function %s returns %s, but the plan expects %s",
			function.Name, made, m.Call.Typ)
	}
	if m.FromBuffer {
		given := substrait.TypesOf(m.Call.Args)
		if function.SerializedBuffer {
			given = given[:1]
		}
		if !buffer.Equal(vector.StructOf(given...)) {
			return fmt.Errorf("the aggregate function %s merges buffers of type %s, but the plan gives it %s",
				function.Name, buffer, vector.StructOf(given...))
		}
		for i := range bound.Buffer {
			bound.Buffer[i].PassThrough = b.Argument(i).PassThrough
		}
	}
	s.growsWithInput = s.growsWithInput || function.GrowsWithInput
	s.keepsValues = s.keepsValues || function.KeepsValues
	s.keepsSummary = s.keepsSummary || function.SerializedBuffer && !function.KeepsValues
	s.bound = append(s.bound, bound)
	s.columns, s.buffers = append(s.columns, columns...), append(s.buffers, bound.Buffer...)
	return nil
}

// Types returns the types of the columns that Emit builds.
func (s *Set) Types() []vector.Type { return typesOf(s.columns) }

// BufferTypes returns the types of the columns that EmitBuffers builds.
func (s *Set) BufferTypes() []vector.Type { return typesOf(s.buffers) }

// Merger returns a Set that merges the output of this Set's EmitBuffers, and has the same output columns as this
// Set. The buffers must start at firstColumn of its input.
func (s *Set) Merger(firstColumn int) (*Set, error) {
	return NewSet(s.config, s.FromBuffers(firstColumn))
}

// ToBuffers returns the Set's calls, changed to output their buffers.
func (s *Set) ToBuffers() []substrait.Measure {
	measures := slices.Clone(s.measures)
	for i, m := range measures {
		call := *m.Call
		call.Typ = vector.StructOf(typesOf(s.bound[i].Buffer)...)
		measures[i].Call, measures[i].ToBuffer = &call, true
	}
	return measures
}

// FromBuffers returns the Set's calls, changed to merge their buffers, which start at firstColumn of the input.
func (s *Set) FromBuffers(firstColumn int) []substrait.Measure {
	fields := substrait.Fields(append(make([]vector.Type, firstColumn), s.BufferTypes()...))[firstColumn:]
	measures := make([]substrait.Measure, len(s.measures))
	for i, m := range s.measures {
		n := len(s.bound[i].Buffer)
		measures[i], fields = mergingMeasure(m, fields[:n]), fields[n:]
	}
	return measures
}

// Evaluate computes the FILTER clauses and arguments for a batch. The batch must stay valid until Update or a
// PassThrough method has consumed it. If Config.Budget is set, Evaluate may make any operator spill, and is abandoned
// if the values are too large to hold at once, so that the Budget can retry with fewer rows.
func (s *Set) Evaluate(batch *vector.Batch) error {
	s.batch = batch
	for _, l := range s.inputs {
		if err := l.evaluate(batch); err != nil {
			return err
		}
	}
	for _, f := range s.selections {
		f.refresh()
	}
	if s.config.Budget != nil {
		incoming := 0
		for _, b := range s.bytesStates {
			incoming += b.incoming()
		}
		s.config.Budget.Expect(incoming)
	}
	return nil
}

// Growth is the number of bytes to reserve for the evaluated batch, if the batch brings the number of groups up to
// the given one.
func (s *Set) Growth(groups int) int64 {
	var need int64
	for _, a := range s.states {
		need += a.growth(groups)
	}
	for _, b := range s.bytesStates {
		need += b.growth(s.batch.Count())
	}
	return need
}

// Resize adds empty groups until there are the given number.
func (s *Set) Resize(groups int) {
	if groups > s.groups {
		for _, a := range s.states {
			a.resize(groups)
		}
		s.groups = groups
	}
}

// groupZero puts every row of a batch in group 0.
var groupZero [vector.MaxRows]int32

// UpdateUngrouped reserves memory for the evaluated batch, and adds all its rows to the only group.
func (s *Set) UpdateUngrouped() error {
	if err := s.config.State.Reserve(s.Growth(1)); err != nil {
		return err
	}
	return s.Update(groupZero[:s.batch.N])
}

// Update adds the evaluated batch to the state. The slice ids gives the group of each active row, by row position.
func (s *Set) Update(ids []int32) error {
	s.ids = ids
	for _, step := range s.updateSteps {
		if err := step(); err != nil {
			return err
		}
	}
	s.oldGroups, s.rows = s.groups, s.rows+s.batch.Count()
	return nil
}

// Emit builds the output columns for the listed groups. They are copies, and stay valid after Clear.
func (s *Set) Emit(groups []int32, out []*vector.Builder) error { return emit(s.columns, groups, out) }

// EmitBuffers is like Emit, but builds every call's buffer, even where the plan asks for the result.
func (s *Set) EmitBuffers(groups []int32, out []*vector.Builder) error {
	return emit(s.buffers, groups, out)
}

func emit(columns []Output, groups []int32, out []*vector.Builder) error {
	for i, column := range columns {
		if err := column.Emit(out[i], groups); err != nil {
			return err
		}
	}
	return nil
}

// GroupsPerBatch returns how many of the listed groups, counted from the first, make an output batch of about
// vector.TargetBytes. It allows at least one group.
func (s *Set) GroupsPerBatch(groups []int32) int {
	fixed := 1
	for _, column := range s.buffers {
		fixed += column.Type.Layout().Width()
	}
	n := min(len(groups), vector.TargetBytes/fixed+1)
	if len(s.bytesStates) == 0 {
		return n
	}
	size := 0
	for i, group := range groups[:n] {
		for _, b := range s.bytesStates {
			size += b.Size(group)
		}
		if size += fixed; size >= vector.TargetBytes {
			return i + 1
		}
	}
	return n
}

// GrowsWithInput reports whether any of the calls declares Function.GrowsWithInput.
func (s *Set) GrowsWithInput() bool { return s.growsWithInput }

// cachedBytes is about the size of the values that fit in a processor's last cache.
const cachedBytes = 16 << 20

// IsWorthFlushing reports whether a partial aggregate should emit its groups and start again, because their values have
// outgrown the CPU cache and seldom repeat. Keeping more of them would be slow, and would not shrink the output.
func (s *Set) IsWorthFlushing() bool {
	if !s.keepsValues || s.keepsSummary || s.HasConditionalArguments() {
		return false
	}
	size := 0
	for _, b := range s.bytesStates {
		size += b.totalCapacity
	}
	return size >= cachedBytes && 8*s.duplicates < s.rows
}

// HasConditionalArguments reports whether an argument that can fail is evaluated only on some rows (see
// Binder.ArgumentAt). Emitting a group early and starting it again may then raise an error that Spark does not: in
// first(1 / x), a second row would become a first row.
func (s *Set) HasConditionalArguments() bool { return len(s.conditionalInputs) > 0 }

// CanPassThrough reports whether a partial aggregate may skip grouping, and emit each row as a group of its own. That
// must not raise errors that Spark would not (see HasConditionalArguments), and the buffers must have few enough
// columns for it to be worthwhile.
func (s *Set) CanPassThrough() bool {
	return !s.HasConditionalArguments() && len(s.buffers) <= vector.TargetBytes/vector.MaxRows/2
}

// PassThroughOutputs is called instead of Update by a partial aggregate that has stopped grouping, and whose Set is
// empty. It treats each row of the evaluated batch as a group of its own, and returns the output columns at the batch's
// row positions. They may refer to the batch and to out.
func (s *Set) PassThroughOutputs(out []*vector.Builder) ([]*vector.Vector, error) {
	return s.passThrough(s.columns, out)
}

// PassThroughBuffers is like PassThroughOutputs, but returns every call's buffer.
func (s *Set) PassThroughBuffers(out []*vector.Builder) ([]*vector.Vector, error) {
	return s.passThrough(s.buffers, out)
}

func (s *Set) passThrough(columns []Output, out []*vector.Builder) ([]*vector.Vector, error) {
	s.passed = s.passed[:0]
	direct := !slices.ContainsFunc(columns, func(o Output) bool { return o.PassThrough == nil }) &&
		!slices.ContainsFunc(s.selections, func(f *Selection) bool { return !f.hasAllRows() })
	if direct {
		for i, column := range columns {
			s.passed = append(s.passed, column.PassThrough(out[i]))
		}
		return s.passed, nil
	}
	defer s.Clear()
	rows := vector.Iota(s.batch.N)
	s.Resize(len(rows))
	if err := s.Update(rows); err != nil {
		return nil, err
	}
	for _, builder := range out {
		s.passed = append(s.passed, &builder.Vector)
	}
	return s.passed, emit(columns, rows, out)
}

// Clear drops all groups and frees their memory.
func (s *Set) Clear() {
	for _, b := range s.bytesStates {
		b.free()
	}
	for _, a := range s.states {
		a.free()
	}
	s.groups, s.oldGroups, s.rows, s.duplicates = 0, 0, 0, 0
}

func (s *Set) scratch() *memory.Consumer { return s.config.Exprs.Memory }

// mergingMeasure returns the aggregate call (a "measure" in Substrait) that merges the buffers of the call m, given the
// expressions that read the buffer's columns.
func mergingMeasure(m substrait.Measure, buffer []substrait.Expr) substrait.Measure {
	call := *m.Call
	call.Args = slices.Clone(buffer)
	if registry[call.Name].SerializedBuffer {
		for _, arg := range m.Call.Args[vector.Bit(m.FromBuffer):] {
			if _, literal := arg.(*substrait.Literal); !literal {
				arg = &substrait.Literal{Typ: arg.Type()}
			}
			call.Args = append(call.Args, arg)
		}
	}
	return substrait.Measure{Call: &call, FromBuffer: true, ToBuffer: m.ToBuffer}
}
