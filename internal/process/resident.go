package process

import (
	"fmt"
	"os"
	"strings"

	"github.com/tenure-gc/tenure/config"
)

// Resident returns how much memory the process holds. It works only on Linux.
func Resident() (config.Bytes, error) { return readStatus("VmRSS:") }

// PeakResident returns the most that the process has held. getrusage would include the peak of
// the program that started it, such as "go run".
func PeakResident() (config.Bytes, error) { return readStatus("VmHWM:") }

func readStatus(label string) (config.Bytes, error) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, fmt.Errorf("measuring resident memory needs Linux: %w", err)
	}
	_, figure, _ := strings.Cut(string(status), label)
	var kb config.Bytes
	_, err = fmt.Sscan(figure, &kb)
	return kb * config.KB, err
}
