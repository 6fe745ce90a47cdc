package jdktest

import "path/filepath"

// ToolFiles returns the counter file and the socket through which the JDK's tools find a
// process, as far as they exist.
func ToolFiles(pid string) []string {
	counters, _ := filepath.Glob("/tmp/hsperfdata_*/" + pid)
	socket, _ := filepath.Glob("/tmp/.java_pid" + pid)
	return append(counters, socket...)
}
