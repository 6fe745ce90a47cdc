//go:build !linux

package hotspot

import (
	"errors"
	"fmt"
	"os"
)

func (vm *VM) publish() (end func(), err error) {
	return nil, fmt.Errorf("hotspot: the JDK's tools can be used only on Linux: %w", errors.ErrUnsupported)
}

// abort exits with the status that a shell gives for SIGABRT.
func abort() { os.Exit(134) }
