package regex

import "errors"

const (
	// maxBacktrackPoints bounds the backtracking stack to 4 MiB. Only a repeated group, as in (a|b)*, makes the stack
	// grow with the text. Java recurses for most such groups, and overflows its own stack far sooner.
	maxBacktrackPoints = 128 << 10
	// maxVisited bounds to 4 MiB the bitmap that records at which text positions each repeated group has failed.
	maxVisited = 32 << 20
	// keptEntries is the largest stack or bitmap, in elements, that Trim keeps for reuse.
	keptEntries = 4 << 10
	// checkEvery is the number of matching attempts between two checks for cancellation (Regex.Interrupt). An attempt
	// on a long text counts as several: see Regex.spend.
	checkEvery = 16 << 10
)

// ErrTooLong says that a text needed more memory than a search may take.
var ErrTooLong = errors.New("a string is too long to match against a regular expression with a repeated group")

// Err returns the error from Interrupt, if that ended the search. Otherwise it returns ErrTooLong if any search since
// the last Trim ran out of memory and so became Unsure.
func (re *Regex) Err() error {
	if re.interrupted == nil && re.tooLong {
		return ErrTooLong
	}
	return re.interrupted
}

// Trim frees the memory that searches of long texts allocated, and clears ErrTooLong.
func (re *Regex) Trim() {
	if cap(re.stack) > keptEntries || cap(re.visited) > keptEntries {
		re.stack, re.visited = nil, nil
	}
	re.tooLong = false
}

// giveUp ends the search of a text that is too long.
func (re *Regex) giveUp() { re.tooLong, re.unsure, re.fuel = true, true, 0 }

// spend counts one matching attempt towards the next call of Interrupt, and reports whether the search may continue.
// One attempt may scan the whole text, so it counts for more in a long text.
func (re *Regex) spend() bool {
	re.fuel -= re.attemptCost
	return re.fuel > 0 || re.refuel()
}

func (re *Regex) refuel() bool {
	if re.Interrupt != nil && re.interrupted == nil {
		re.interrupted = re.Interrupt()
	}
	if re.tooLong && re.unsure || re.interrupted != nil {
		return false
	}
	re.fuel = checkEvery
	return true
}
