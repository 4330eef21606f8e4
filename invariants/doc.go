// Package invariants turns on the engine's self-checks, which are too slow for production. Tests build with
// `-tags invariants`. Code guards a check with `if invariants.Enabled`, and other builds compile it away.
//
// With the tag, a buffer that returns to the pool is overwritten, so that a use after free gives a wrong answer, and
// every batch that an operator returns is validated.
package invariants
