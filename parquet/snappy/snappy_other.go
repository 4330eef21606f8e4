//go:build !amd64 || purego

package snappy

// This build has no assembly, so Decode never calls the functions below.
var hasAVX2, hasAVX512 bool

func decodeAVX2(_, _ []byte, d, s int) (nextD, nextS int) { return d, s }

func decodeGroups(_, _ []byte, d, s int) (nextD, nextS int) { return d, s }

func decodeAVX512(_, _ []byte, d, s int) (nextD, nextS int) { return d, s }
