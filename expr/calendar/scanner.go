package calendar

// Trim removes the leading and trailing bytes that Spark's casts ignore, which are spaces and ASCII control characters
// (UTF8String.trimAll).
func Trim(text []byte) []byte {
	for len(text) > 0 && isBlank(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && isBlank(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

func isBlank(c byte) bool { return c <= ' ' || c == 0x7f }

// Scanner is the text that is left to read. A method that fails consumes nothing.
type Scanner []byte

// Skip consumes c if it is next.
func (s *Scanner) Skip(c byte) bool {
	if len(*s) == 0 || (*s)[0] != c {
		return false
	}
	*s = (*s)[1:]
	return true
}

// SkipWord consumes word if it is next, with its ASCII letters in either case.
func (s *Scanner) SkipWord(word string) bool {
	if len(*s) < len(word) {
		return false
	}
	for i, c := range (*s)[:len(word)] {
		if c != word[i] && (c^0x20 != word[i] || c|0x20-'a' > 'z'-'a') {
			return false
		}
	}
	*s = (*s)[len(word):]
	return true
}

// Sign consumes a sign if there is one, and returns 1 or -1.
func (s *Scanner) Sign() int {
	if s.Skip('-') {
		return -1
	}
	s.Skip('+')
	return 1
}

// CountDigits returns the number of digits that are next.
func (s Scanner) CountDigits() (n int) {
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}

// Digits consumes all the digits that are next.
func (s *Scanner) Digits() []byte {
	digits := (*s)[:s.CountDigits()]
	*s = (*s)[len(digits):]
	return digits
}

// Number consumes up to most digits and returns their value. It fails if there are fewer than least digits.
func (s *Scanner) Number(least, most int) (value int, ok bool) {
	text, n := *s, 0
	for ; n < min(len(text), most) && text[n]-'0' <= 9; n++ {
		value = 10*value + int(text[n]-'0')
	}
	if n < least {
		return 0, false
	}
	*s = text[n:]
	return value, true
}

// FractionMicros converts the digits of a fraction of a second to microseconds, ignoring any after the sixth.
func FractionMicros(digits []byte) (micros int) {
	for i := range 6 {
		if micros *= 10; i < len(digits) {
			micros += int(digits[i] - '0')
		}
	}
	return micros
}
