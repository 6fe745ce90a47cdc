// Package java holds the Java versions of the workloads. They define the
// arguments, the objects and the output that the other versions keep.
package java

import (
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"

	"github.com/tenure-gc/tenure/internal/jdk"
)

//go:embed *.java
var sources embed.FS

// Classes gives the main class of each workload.
var Classes = map[string]string{
	"binarytrees": "BinaryTrees",
	"cache":       "Cache",
	"graph":       "Graph",
	"treap":       "Treap",
	"window":      "Window",
	"wordindex":   "WordIndex",
}

// Compile fills dir, which must be empty or absent, with the workloads' classes.
func Compile(ctx context.Context, kit jdk.JDK, dir string) error {
	if err := os.CopyFS(dir, sources); err != nil {
		return err
	}
	// The optimising compiler would not pay for itself in so short a run.
	javac := exec.CommandContext(ctx, kit.Tool("javac"), "-J-XX:TieredStopAtLevel=1")
	javac.Dir = dir
	for _, class := range Classes {
		javac.Args = append(javac.Args, class+".java")
	}
	if out, err := javac.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", javac.Path, err, out)
	}
	return nil
}
