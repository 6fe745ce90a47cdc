package gclog

import (
	"errors"
	"strings"
	"testing"
)

func FuzzXlog(f *testing.F) {
	for _, seed := range []string{
		"", ":help", ":disable", ":gc*=debug,safepoint", `:gc+heap:file="a:b.log":t,p:filecount=3,filesize=8k`,
		":gc:#1:none", ":all=off::::x", `:gc:"a`, ":gc:a::filesize=99999999999t", ":g\nc", "x",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, tail string) {
		option := "-Xlog" + tail
		once, err := parseXlog([]string{option})
		if errors.Is(err, ErrHelp) {
			return
		}
		if err != nil {
			lines := strings.Split(err.Error(), "\n")
			for i, line := range lines {
				want := "[0.000s][error][logging] "
				if i == len(lines)-1 {
					want = "Invalid -Xlog option '"
				}
				if !strings.HasPrefix(line, want) {
					t.Fatalf("line %d of %q does not start with %q", i, err, want)
				}
			}
			return
		}
		twice, err := parseXlog([]string{option, option})
		if err != nil || len(twice.outputs) != len(once.outputs) {
			t.Fatalf("repeating the option changed the outputs, with error %v", err)
		}
		for i, o := range once.outputs {
			if again := twice.outputs[i]; o.levels != again.levels || o.file != again.file || o.file.count > maxFileCount {
				t.Fatalf("output %d is %+v, and %+v when the option is repeated", i, o, again)
			}
		}
	})
}
