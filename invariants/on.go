//go:build invariants

package invariants

// Enabled reports whether this build has the self-checks.
const Enabled = true
