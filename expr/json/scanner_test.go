package json

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestPlainPrefix(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	const alphabet = "abcdefghijklmnop !#[]\x7f\x80\xa2\xdc\xff\"\\\x00\x1f"
	for range 20_000 {
		text := make([]byte, r.IntN(30))
		for i := range text {
			text[i] = alphabet[r.IntN(len(alphabet))]
		}
		want := slices.IndexFunc(append(text, 0), func(c byte) bool { return c < ' ' || c == '"' || c == '\\' })
		if got := plainPrefix(text); got != want {
			t.Fatalf("%q: got %d, want %d", text, got, want)
		}
	}
}

// TestDamagedDocuments checks that every document that the scanner accepts is valid JSON, and that copying it preserves
// its meaning.
func TestDamagedDocuments(t *testing.T) {
	const document = `{"a": [10, -2.50e1, true, false, null], "b\n": {"c": "\u00e9\"é", "d": []}}`
	const damage = "{}[]\",:\\u0-.ed \x00\t\xff"
	r := rand.New(rand.NewPCG(3, 4))
	var s scanner
	accepted := 0
	for range 20_000 {
		text := []byte(document)
		for range r.IntN(3) {
			at := r.IntN(len(text))
			text = slices.Replace(text, at, at+r.IntN(2), []byte{damage[r.IntN(len(damage))]}[:r.IntN(2)]...)
		}
		if r.IntN(8) == 0 {
			text = text[:r.IntN(len(text))]
		}
		s.start(text)
		s.skip()
		if !s.unsure && !json.Valid(text[:s.pos]) {
			t.Fatalf("%q is accepted", text)
		}
		s.start(text)
		copied := s.copy(nil)
		if s.unsure {
			continue
		}
		accepted++
		var got, want any
		if json.Unmarshal(copied, &got) != nil || json.Unmarshal(text[:s.pos], &want) != nil ||
			!reflect.DeepEqual(got, want) {
			t.Fatalf("%q is copied as %q", text, copied)
		}
	}
	if accepted < 5_000 {
		t.Errorf("only %d documents are accepted", accepted)
	}
}

func TestDeepNestingIsLeftToSpark(t *testing.T) {
	for depth, want := range map[int]bool{maxDepth: false, maxDepth + 1: true, 1_000_000: true} {
		var s scanner
		s.start([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)))
		if s.skip(); s.unsure != want {
			t.Errorf("at depth %d, unsure is %t", depth, s.unsure)
		}
	}
}
