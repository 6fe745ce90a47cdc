package workload_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
	"github.com/tenure-gc/tenure/internal/workload/java"
)

// oddTrees returns paths to index that a careless walk or reader would get wrong.
func oddTrees(t *testing.T) []string {
	dir := writeFiles(t, map[string]string{
		"tree/empty":          "",
		"tree/.hidden":        "one",
		"tree/a b/no-words":   " \t\n.,;",
		"tree/a b/c/crlf.txt": "\xef\xbb\xbfone two\r\n\r\none_2 Two\r\n",
		"tree/bytes":          "caf\xc3\xa9 caf\xe9 \xff\xfe\x00\x80 a\x7fb @[`{/:",
		"tree/collisions":     "AaAa BBBB AaBB BBAa BBBB",
		"tree/long":           strings.Repeat("x", 100_000),
		"outside/file":        "three",
	})
	tree := filepath.Join(dir, "tree")
	paths := []string{tree, filepath.Join(tree, "bytes"), t.TempDir()}
	if runtime.GOOS == "windows" { // links need a privilege there
		return paths
	}
	for link, target := range map[string]string{"to-file": "../outside/file", "to-folder": "../outside", "loop": ".", "dangling": "nothing"} {
		if err := os.Symlink(target, filepath.Join(tree, link)); err != nil {
			t.Fatal(err)
		}
	}
	return append(paths, filepath.Join(tree, "to-folder"), filepath.Join(tree, "to-file"))
}

func TestSameOutputAsJava(t *testing.T) {
	t.Parallel()
	kit, classes := jdktest.Newest(t), t.TempDir()
	if err := java.Compile(t.Context(), kit, classes); err != nil {
		t.Fatal(err)
	}
	lines := [][]string{
		{"binarytrees", "0"}, {"binarytrees", "3", "2"}, {"binarytrees", "4", "20"}, {"binarytrees", "9"},
		{"cache", "1", "0"}, {"cache", "1", "100"}, {"cache", "777", "12345"},
		{"graph", "1", "tree"}, {"graph", "1", "random"}, {"graph", "1000", "tree"}, {"graph", "1001", "random"},
		{"treap", "1", "0"}, {"treap", "1", "3"}, {"treap", "999", "20001"},
		{"window", "1", "0"}, {"window", "1", "300"}, {"window", "13", "50020"},
	}
	for _, path := range oddTrees(t) {
		lines = append(lines, []string{"wordindex", path})
	}
	heap := heaptest.Open(t, config.Config{MaxHeap: 32 * config.MB})
	for _, line := range lines {
		jvm := exec.CommandContext(t.Context(), kit.Tool("java"), "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", classes, java.Classes[line[0]])
		jvm.Args, jvm.Stderr = append(jvm.Args, line[1:]...), t.Output()
		printed, err := jvm.Output()
		if err != nil {
			t.Fatalf("%v: %v", jvm, err)
		}
		want := untimed(strings.ReplaceAll(string(printed), "\r\n", "\n"))
		if got, err := run(heap, line...); got != want || err != nil {
			t.Errorf("%v: got %q, %v; Java prints %q", line, got, err, want)
		}
	}
}
