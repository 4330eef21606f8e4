//go:build !linux

package memory

func adviseHugePages([]byte) {}

func movePage(_, _ []byte) bool { return false }
