// Dump times heap dumps of the same objects by Tenure and by the newest JDK, both under
// G1, and prints a Markdown table.
//
//	go run ./bench/dump -mb 1024
//
// It needs twice that much room in the temporary folder, and leaves nothing there.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/hotspot/hprof"
	"github.com/tenure-gc/tenure/internal/jdk"
)

//go:embed Dump.java
var source []byte

func main() {
	mb := flag.Int("mb", 1024, "the size of the live objects")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *mb, os.Stdout)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "dump:", err)
		os.Exit(1)
	}
}

// dumps are one of all objects and a live one, twice. The quicker of each counts, since a
// virtual machine is slow to hand over fresh pages for the file cache.
type dumps [4]hprof.Result

func (d *dumps) seconds(i int) float64 { return min(d[i].Elapsed, d[i+2].Elapsed).Seconds() }

func run(ctx context.Context, mb int, out io.Writer) (err error) {
	if mb < 1 || mb > 8192 {
		return errors.New("-mb must be from 1 to 8192")
	}
	kit, err := jdk.Newest()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "tenure-dump-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	fmt.Fprintf(out, "| Heap of %d MB | Objects | Tenure, s | JDK %d, s | Ratio | Tenure, MB | JDK, MB |\n|---|---|--:|--:|--:|--:|--:|\n", mb, kit.Major)
	for _, s := range shapes {
		count, heap := mb<<20/s.bytes, config.Bytes(2*mb+32)*config.MB
		ours, err := onTenure(ctx, s, count, heap, dir)
		if err != nil {
			return err
		}
		theirs, err := onHotSpot(ctx, kit, s, count, heap, dir)
		if err != nil {
			return err
		}
		for i, objects := range []string{"all", "live"} {
			a, b := ours.seconds(i), theirs.seconds(i)
			fmt.Fprintf(out, "| %s | %s | %.2f | %.2f | %.2f | %d | %d |\n", s.name, objects, a, b, a/b, ours[i].Bytes>>20, theirs[i].Bytes>>20)
		}
	}
	return nil
}

func onTenure(ctx context.Context, s shape, count int, size config.Bytes, dir string) (d dumps, err error) {
	heap, err := tenure.New(tenure.Config{Collector: config.G1, MaxHeap: size, InitialHeap: size})
	if err != nil {
		return d, err
	}
	err = heap.DoContext(ctx, func(m *tenure.Mutator) (err error) {
		tenure.Keep(m, s.build(m, count))
		m.Collect()
		path := filepath.Join(dir, "tenure.hprof")
		for i := 0; i < len(d) && err == nil; i++ {
			if d[i], err = hprof.Dump(m, path, hprof.Options{Live: i%2 == 1}); err == nil {
				m.Blocking(func() { err = os.Remove(path) })
			}
		}
		return err
	})
	return d, errors.Join(err, heap.Close())
}

func onHotSpot(ctx context.Context, kit jdk.JDK, s shape, count int, size config.Bytes, dir string) (d dumps, err error) {
	program := filepath.Join(dir, "Dump.java")
	if err := os.WriteFile(program, source, 0o600); err != nil {
		return d, err
	}
	cmd := exec.CommandContext(ctx, kit.Tool("java"), "-XX:+UseG1GC", fmt.Sprintf("-Xms%d", size), fmt.Sprintf("-Xmx%d", size),
		program, s.name, strconv.Itoa(count), filepath.Join(dir, "jdk.hprof"))
	cmd.Stderr = os.Stderr
	figures, err := cmd.Output()
	if err != nil {
		return d, fmt.Errorf("%s: %w", cmd.Path, err)
	}
	for i, lines := 0, bytes.NewReader(figures); i < len(d) && err == nil; i++ {
		_, err = fmt.Fscan(lines, &d[i].Elapsed, &d[i].Bytes)
	}
	return d, err
}
