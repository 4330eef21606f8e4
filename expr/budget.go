package expr

import (
	"context"
	"errors"
	"math"
	"slices"

	"accel/fault"
	"accel/memory"
	"accel/vector"
)

const (
	// budgetBytes is the most scratch memory that an evaluation of more than one row may use. A few dozen calls on a
	// full batch of ordinary rows stay below it, and sixteen tasks with a few operators each fit in the smallest usual
	// memory pool.
	budgetBytes = 8 << 20
	// maxBackoff is the most successful evaluations in a row that a Budget waits for, before it again doubles the
	// number of rows that it evaluates at once.
	maxBackoff = 64
)

var errOverBudget = errors.New("the rows need more scratch memory than the budget")

// Budget bounds the scratch memory that expressions use, whichever functions they call. It does so by evaluating a
// batch in pieces, which are ranges of its rows.
//
// The compiled expressions allocate from a memory consumer of their own. An allocation that would take that consumer
// past budgetBytes abandons the evaluation before the memory is touched. The Budget then frees all scratch memory,
// compiles the expressions again, and retries with fewer rows. For sequence(1, 10000), for example, it tries 4,096
// rows, then 1,024, 256 and 64, and evaluates the rest of the batch in pieces of that size. A single row may exceed
// budgetBytes, but must then get a reservation from the task's memory account.
//
// A call that must not run twice for a row, such as rand or a UDF, keeps its results in a replayBuffer, which survives
// a retry. The body of a lambda has its own Budget, nested in that of the enclosing call, so the elements of one long
// array are evaluated in pieces too.
type Budget struct {
	// origin is the compiler that created the Budget, and mem is a child of origin.Memory.
	origin *Compiler
	mem    *memory.Consumer
	// root is the outermost enclosing Budget, or this Budget if it is not nested. Only the root has replay buffers.
	root     *Budget
	replays  replayBuffers
	marks    []int
	programs []*program
	// stale is set when the scratch memory has been freed, so that the expressions (b.programs) must be compiled again.
	// The field recompiling is set while that happens.
	stale, recompiling bool
	sizer              pieceSizer

	// single is set while just one row is being evaluated, which may exceed the budget. maySpill is set if a
	// reservation for such a row may make other memory consumers spill. admitter is the method value b.admit, allocated
	// once.
	single, maySpill bool
	refusedBytes     int64
	admitter         func(int64) error
}

// program is what a Budget needs in order to compile a List or a Predicate again.
type program struct {
	compile     func(*Scope) error
	firstReplay int
	outOfOrder  bool
}

// NewBudget returns a Budget for expressions that an operator evaluates together, on the same range of a batch's rows.
func (c *Compiler) NewBudget() *Budget {
	b := &Budget{origin: c, mem: c.Memory.NewChild(), sizer: pieceSizer{rows: math.MaxInt32, backoff: 1}}
	if b.root, b.admitter = b, b.admit; c.within != nil {
		b.root = c.within.root
	}
	return b
}

// Compiler returns a compiler whose Lists and Predicates share this Budget. They may be evaluated only from the
// callback of Next.
func (b *Budget) Compiler() *Compiler {
	c := *b.origin
	c.shared = b
	return &c
}

// add registers a List or a Predicate with the Budget, and compiles it for the first time.
func (b *Budget) add(compile func(*Scope) error) error {
	p := &program{compile: compile, firstReplay: len(b.replays.all), outOfOrder: b.origin.OutOfOrder}
	if b != b.root {
		p.firstReplay = b.root.replays.next
	}
	b.programs = append(b.programs, p)
	return b.compile(p)
}

func (b *Budget) compile(p *program) error {
	c := *b.origin
	c.Memory, c.OutOfOrder, c.within, c.shared, c.HostReasons = b.mem, p.outOfOrder, b, nil, nil
	b.root.replays.next = p.firstReplay
	err := p.compile(c.newScope())
	if !b.recompiling {
		b.origin.HostReasons = append(b.origin.HostReasons, c.HostReasons...)
	}
	return err
}

// FreeScratch frees all scratch memory, which invalidates the latest results. The Budget stays usable.
func (b *Budget) FreeScratch() {
	b.mem.Close()
	b.mem, b.stale = b.origin.Memory.NewChild(), true
}

// Next calls eval on as many of the cursor's next rows as fit in the budget, and returns those rows as a batch. eval
// may be abandoned at any allocation by an expression and then called again on fewer rows, so it must have no other
// lasting effect. Next may make any memory consumer of the task spill.
//
// Errors arrive in the order in which a row-at-a-time engine would raise them. If row 10 fails, Next first returns rows
// 0 to 9, and returns the error only on the following call. A LIMIT 5 above therefore hides the error, as it does in
// Spark.
func (b *Budget) Next(rows *vector.Cursor, eval func(*vector.Batch) error) (*vector.Batch, error) {
	b.maySpill = true
	for most := math.MaxInt32; ; {
		piece, _, err := b.fit(rows, most, eval)
		if err == nil {
			rows.Skip(piece.Count())
			return piece, nil
		}
		failure, isQuery := errors.AsType[*fault.Query](err)
		if !isQuery {
			return nil, err
		}
		before, found := slices.BinarySearch(piece.Positions(), failure.Row)
		if !found || before == 0 {
			return nil, err
		}
		most = int(failure.Row - piece.Positions()[0])
	}
}

// Expect lets the callback of Next announce bytes that its operator will need for the rows being evaluated, such as for
// a deep copy of the results. If they exceed the budget, the callback is abandoned just as it would be by an
// allocation.
func (b *Budget) Expect(bytes int) { b.mem.Expect(int64(bytes)) }

// each splits the cursor's batch into pieces (ranges of rows) that fit in the budget, and calls the functions eval and
// then keep on every piece. keep is also given the position in the batch of the piece's first row. No memory consumer
// is made to spill. The row number in a query error is relative to the whole batch.
func (b *Budget) each(
	rows *vector.Cursor, eval func(*vector.Batch) error, keep func(piece *vector.Batch, first int32) error,
) error {
	for !rows.Done() {
		piece, first, err := b.fit(rows, math.MaxInt32, eval)
		if err != nil {
			if failure, isQuery := errors.AsType[*fault.Query](err); isQuery {
				failure.Row += first
			}
			if b == b.root {
				// The caller may continue with different rows, as a join does after a pair of rows fails. The new rows
				// must not get the results of rand or a UDF that were saved for a retry of this batch.
				b.replays.discard()
			}
			return err
		}
		if err := keep(piece, first); err != nil {
			return err
		}
		rows.Skip(piece.Count())
	}
	return nil
}

// fit calls eval on a range of rows that starts at the cursor, and shrinks the range until it fits in the budget. The
// parameter most limits its physical rows. fit returns the range as a batch, and the position of its first row in the
// cursor's batch. It does not move the cursor.
func (b *Budget) fit(rows *vector.Cursor, most int, eval func(*vector.Batch) error) (*vector.Batch, int32, error) {
	for {
		piece, first := rows.Peek(min(most, b.sizer.rows))
		err := b.attempt(piece, eval)
		if !errors.Is(err, errOverBudget) {
			if err == nil {
				b.sizer.succeeded(piece.N)
			}
			return piece, first, err
		}
		b.sizer.failed(piece.N, b.refusedBytes)
	}
}

// attempt calls eval once, and returns errOverBudget if eval had to be abandoned.
func (b *Budget) attempt(piece *vector.Batch, eval func(*vector.Batch) error) error {
	if ctx := b.origin.Context; ctx != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if b.single = piece.Count() <= 1; !b.single && b.mem.Excess() > budgetBytes {
		// An earlier single row exceeded the budget, and its scratch memory is still allocated.
		b.FreeScratch()
	}
	if err := b.recompile(); err != nil {
		return err
	}
	b.replays.forgetTaken()
	b.marks = b.root.replays.mark(b.marks[:0])
	abandoned, err := b.mem.Attempt(b.admitter, func() error { return eval(piece) })
	if err != nil {
		b.root.replays.rewind(b.marks)
	}
	if abandoned {
		b.FreeScratch()
	}
	return err
}

func (b *Budget) recompile() error {
	if !b.stale {
		return nil
	}
	b.stale, b.recompiling = false, true
	for _, p := range b.programs {
		if err := b.compile(p); err != nil {
			return err
		}
	}
	b.recompiling = false
	return nil
}

// admit decides whether the evaluation in progress may allocate more bytes.
func (b *Budget) admit(bytes int64) error {
	switch {
	case b.mem.Excess()+bytes <= budgetBytes:
		return nil
	case !b.single:
		b.refusedBytes = bytes
		return errOverBudget
	case b.root.maySpill:
		return b.mem.Reserve(bytes)
	}
	return b.mem.Overdraw(bytes)
}

// pieceSizer chooses the number of rows in a piece, the part of a batch that is evaluated at once. After a piece
// exceeds the budget, the size is divided by at least four. After pieces succeed, it doubles. Whenever a doubling leads
// to another failure, the wait before the next doubling doubles too (exponential backoff), so little work is thrown
// away while the rows stay large.
type pieceSizer struct {
	rows int
	// failedAt is the number of rows in the last evaluation that exceeded the budget, or zero once one that large has
	// succeeded.
	failedAt int
	// streak counts the successful evaluations since the field rows last changed. That field doubles when streak
	// reaches the field backoff.
	streak, backoff int
	doubled         bool
}

func (p *pieceSizer) failed(rows int, refusedBytes int64) {
	if p.doubled {
		p.backoff = min(2*p.backoff, maxBackoff)
	}
	p.rows, p.failedAt, p.streak, p.doubled = max(rows/int(4+4*refusedBytes/budgetBytes), 1), rows, 0, false
}

func (p *pieceSizer) succeeded(rows int) {
	if rows >= p.failedAt {
		p.failedAt, p.backoff = 0, 1
	}
	if p.streak++; p.streak >= p.backoff && p.rows < math.MaxInt32/2 {
		p.rows, p.streak, p.doubled = 2*p.rows, 0, true
	}
}
