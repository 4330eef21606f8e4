package operators

import "accel/operators/aggregate"

// finishObservers makes each observer read the rows that its parent has left. For example, a join with an empty build
// side never reads its other input, but Spark's join does, so Spark observes those rows.
func (t *Tree) finishObservers() error {
	for _, m := range t.meters {
		observer, ok := m.operator.(*aggregate.Observer)
		for ok && !observer.Ended() {
			if _, err := measure(m, observer.Next); err != nil {
				return err
			}
		}
	}
	return nil
}
