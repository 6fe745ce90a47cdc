package hotspot

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/tenure-gc/tenure/hotspot/flags"
	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/process"
)

// A Program is what lives on a heap. The defaults describe a Go program, and a language's
// runtime replaces them. The functions are called outside the heap, on any goroutine.
type Program struct {
	// Command is what jps shows, and Options what "jps -v" adds.
	Command string
	Options []string
	// Language names the classes in dumps and histograms.
	Language inspect.Language
	// Threads writes the body of a thread dump. locks is jstack's -l.
	Threads func(out io.Writer, locks bool) error
	// Properties writes the system properties, in the format of a Java properties file.
	Properties func(out io.Writer) error
	// RunFinalization waits for the finalizers that are due.
	RunFinalization func() error
	// EndsInOrder promises that the program withdraws or closes the heap before it exits,
	// also after a signal. No process then has to stand by to remove the tools' files.
	EndsInOrder bool
}

func goProgram(settings *flags.Settings, flush func()) Program {
	return Program{
		Command: strings.Join(os.Args, " "), Options: settings.Log.CommandLine,
		Threads: func(out io.Writer, _ bool) error {
			_, err := out.Write(append(goroutines(), '\n'))
			return err
		},
		Properties: func(out io.Writer) error {
			_, err := fmt.Fprintf(out, "java.vm.name=%s\njava.vm.version=%s\ngo.version=%s\nos.arch=%s\n",
				vmName, process.Version(), runtime.Version(), runtime.GOARCH)
			return err
		},
		RunFinalization: func() error { flush(); return nil },
	}
}

func goroutines() []byte {
	const most = 256 << 20
	for size := 1 << 20; ; size *= 4 {
		text := make([]byte, size)
		if n := runtime.Stack(text, true); n < size {
			return text[:n]
		} else if size == most {
			return slices.Concat(text, []byte("\n...and more\n"))
		}
	}
}

const vmName = "Tenure 64-Bit VM"
