package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/tenure-gc/tenure/config"
)

// peakResident returns the most memory that the process has held, on Linux.
// getrusage would include the peak of the program that started it, such as "go run".
func peakResident() (peak config.Bytes, ok bool) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, false
	}
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(figure, &peak)
	return peak * config.KB, err == nil
}
