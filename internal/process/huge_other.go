//go:build !linux

package process

func adviseHugePages([]byte) {}
