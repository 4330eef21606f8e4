package op

import (
	"context"
	"sync"

	"accel/memory"
	"accel/substrait"
)

// Team is the workers of one substrait.Gather. Each worker is a goroutine with a Task and a copy of the operator tree
// of its own. The copies of a divided operator (substrait.Node.Divided) work together through the state that TeamState
// gives them:
//
//   - scans take parts of their files from one queue;
//   - joins each buffer some build rows, and then probe one table of all those rows;
//   - aggregates each partition their partial results, and then merge one whole partition after another.
//
// An operator waits only for the copies that have entered it, and never for a worker that may not come, as one that is
// busy with another input of a join. That is enough, because a worker that has not entered an operator holds none of
// the rows of its input. One that comes late finds the input used up.
//
// The team's lock guards all such state. Do not reserve memory or call an input while holding it.
type Team struct {
	sync.Mutex
	substrait.Parallelism

	ctx      context.Context
	changed  sync.Cond
	source   memory.Source
	states   map[int]any
	accounts []*memory.Account
	chores   []func()
}

// NewTeam returns a team that stops waiting when ctx is cancelled. source must be safe for concurrent use.
func NewTeam(ctx context.Context, size substrait.Parallelism, source memory.Source) *Team {
	t := &Team{Parallelism: size, ctx: ctx, source: source, states: map[int]any{}}
	t.changed.L = t
	context.AfterFunc(ctx, func() { t.Change(func() {}) })
	return t
}

// TeamState returns the state that an operator shares with its copies, which starts as the zero value.
func TeamState[T any](env *Env) *T {
	env.Team.Lock()
	defer env.Team.Unlock()
	if env.Team.states[env.ordinal] == nil {
		env.Team.states[env.ordinal] = new(T)
	}
	return env.Team.states[env.ordinal].(*T)
}

// Change calls update with the lock held, and wakes the workers that are in Await.
func (t *Team) Change(update func()) {
	t.Lock()
	defer t.Unlock()
	update()
	t.changed.Broadcast()
}

// Await returns once ready, which it calls with the lock held, returns true. It fails if the team is stopped.
// Meanwhile the worker helps with what another has passed to Distribute.
func (t *Team) Await(ready func() bool) error {
	t.Lock()
	defer t.Unlock()
	for t.ctx.Err() == nil {
		switch {
		case ready():
			return nil
		case len(t.chores) > 0:
			t.doChore()
		default:
			t.changed.Wait()
		}
	}
	return context.Cause(t.ctx)
}

func (t *Team) doChore() {
	chore := t.chores[0]
	t.chores = t.chores[1:]
	t.Unlock()
	defer t.Lock()
	chore()
}

// Distribute calls do for each number below n, on this worker and on any that are waiting. do must not allocate.
func (t *Team) Distribute(n int, do func(i int)) error {
	left := n
	t.Change(func() {
		for i := range n {
			t.chores = append(t.chores, func() {
				do(i)
				t.Change(func() { left-- })
			})
		}
	})
	return t.Await(func() bool { return left == 0 })
}

// NewAccount returns an account for a worker, or for rows that one worker hands to others. Only one worker may use it
// at a time. Closing it is optional, since Close does that too.
func (t *Team) NewAccount() *memory.Account {
	account := memory.NewAccount(t.source)
	account.Grace = 0 // The account that the source draws on has the query's one allowance.
	t.Lock()
	defer t.Unlock()
	t.accounts = append(t.accounts, account)
	return account
}

// Close frees the memory of all the accounts. The workers must have ended.
func (t *Team) Close() {
	for _, account := range t.accounts {
		account.Close()
	}
}
