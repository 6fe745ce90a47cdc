package hotspot_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// ending makes the test binary a program that publishes a heap and then ends that way.
const ending = "TENURE_TEST_ENDING"

func TestMain(m *testing.M) {
	how := os.Getenv(ending)
	if how == "" {
		os.Exit(m.Run())
	}
	heap, err := tenure.New(tenure.Config{MaxHeap: 4 << 20})
	if err == nil {
		_, err = hotspot.Publish(heap)
	}
	if err != nil {
		panic(err)
	}
	terminated, stop := context.Background(), func() {}
	if how == "own handler" {
		terminated, stop = signal.NotifyContext(terminated, syscall.SIGTERM)
	}
	fmt.Println("ready")
	if how == "own handler" {
		<-terminated.Done()
		stop() // a second signal would now be fatal
		fmt.Println("shutting down")
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	if how == "panic" {
		panic("on purpose")
	}
	os.Exit(7)
}

func files(pid int) []string { return jdktest.ToolFiles(strconv.Itoa(pid)) }

func TestFilesGoHoweverTheProgramEnds(t *testing.T) {
	if signal.Ignored(os.Interrupt) { // as in a background job, whose children would inherit that
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	for how, c := range map[string]struct {
		signal        syscall.Signal
		answer, state string
	}{
		"exit":        {0, "", "exit status 7"},
		"panic":       {0, "", "exit status 2"},
		"interrupt":   {syscall.SIGINT, "", "signal: interrupt"},
		"terminate":   {syscall.SIGTERM, "", "signal: terminated"},
		"kill":        {syscall.SIGKILL, "", "signal: killed"},
		"quit":        {syscall.SIGQUIT, " Metaspace", "exit status 7"},
		"own handler": {syscall.SIGTERM, "shutting down", "exit status 7"},
	} {
		t.Run(how, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), os.Args[0])
			cmd.Env, cmd.SysProcAttr = append(os.Environ(), ending+"="+how), &syscall.SysProcAttr{Setpgid: true}
			input, err := cmd.StdinPipe()
			must(t, err)
			output, err := cmd.StdoutPipe()
			must(t, err)
			must(t, cmd.Start())
			lines := bufio.NewScanner(output)
			await := func(start string) {
				for lines.Scan() && !strings.HasPrefix(lines.Text(), start) {
					continue
				}
			}
			await("ready")
			before := files(cmd.Process.Pid)
			must(t, syscall.Kill(-cmd.Process.Pid, c.signal)) // to the group, as a terminal does
			if c.answer != "" {
				await(c.answer)
			}
			if c.signal == 0 || c.answer != "" {
				must(t, input.Close())
			}
			if _ = cmd.Wait(); cmd.ProcessState.String() != c.state || len(before) != 2 {
				t.Errorf("got %v, and the files %v", cmd.ProcessState, before)
			}
			for deadline := time.Now().Add(time.Minute); len(files(cmd.Process.Pid)) > 0; time.Sleep(time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("%v are left", files(cmd.Process.Pid))
				}
			}
		})
	}
}

// ask sends this process a request.
func ask(t *testing.T, words ...string) string {
	t.Helper()
	conn, err := net.Dial("unix", "/tmp/.java_pid"+strconv.Itoa(os.Getpid()))
	must(t, err)
	_, err = io.WriteString(conn, "1\x00"+strings.Join(append(words, "", "", "")[:4], "\x00")+"\x00")
	must(t, err)
	reply, err := io.ReadAll(conn)
	must(t, errors.Join(err, conn.Close()))
	return string(reply)
}

func newHeap(t *testing.T, size tenure.Bytes) *tenure.Heap {
	t.Helper()
	heap, err := tenure.New(tenure.Config{MaxHeap: size})
	must(t, err)
	t.Cleanup(func() { must(t, heap.Close()) })
	return heap
}

func TestOneHeapIsPublishedAtATime(t *testing.T) {
	first, second := newHeap(t, 4<<20), newHeap(t, 8<<20)
	shows := func(size string) {
		t.Helper()
		if got := ask(t, "printflag", "MaxHeapSize"); got != "0\n-XX:MaxHeapSize="+size+"\n" {
			t.Errorf("got %q, want %s", got, size)
		}
	}
	vm, err := hotspot.Publish(first)
	must(t, err)
	if _, err := hotspot.Publish(second); !errors.Is(err, hotspot.ErrPublished) {
		t.Errorf("a second heap: got %v", err)
	}
	shows("4194304")
	vm.Withdraw()
	_, err = hotspot.Publish(second)
	must(t, errors.Join(err, vm.Close()))
	shows("8388608")
	must(t, second.Close())
	if _, err := hotspot.Publish(second); !errors.Is(err, tenure.ErrClosed) || len(files(os.Getpid())) > 0 {
		t.Errorf("a closed heap: got %v, and the files %v", err, files(os.Getpid()))
	}
}

func TestPublishRefusesFlagsOfTheHeap(t *testing.T) {
	for _, arg := range []string{"-Xmx1g", "-XX:+UseG1GC", "word", "-XX:HeapDumpGzipLevel=10"} {
		if _, err := hotspot.Publish(newHeap(t, 4<<20), arg); err == nil || !strings.Contains(err.Error(), strings.TrimPrefix(arg, "-XX:")) {
			t.Errorf("%s: got %v", arg, err)
		}
	}
}

func TestRequests(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := hotspot.Publish(newHeap(t, 4<<20), "-XX:HeapDumpPath=here")
	must(t, err)
	const illegal = "-1\njava.lang.IllegalArgumentException: "
	for _, c := range [][2]string{
		{"getversion|options", "-1\nOperation getversion not recognized!\n"},
		{"printflag|HeapDumpPath", "0\n-XX:HeapDumpPath=here\n"},
		{"printflag|Nope", "0\nno such flag 'Nope'\n"},
		{"setflag|NewRatio|3", "-1\nflag 'NewRatio' cannot be changed\n"},
		{"setflag|PrintConcurrentLocks|1", "0\n"},
		{"printflag|PrintConcurrentLocks", "0\n-XX:+PrintConcurrentLocks\n"},
		{"jcmd|VM.set_flag HeapDumpPath \"a b\"", "0\n"},
		{"printflag|HeapDumpPath", "0\n-XX:HeapDumpPath=a b\n"},
		{"dumpheap", "-1\nNo dump file specified\n"},
		{"dumpheap|a|-some", "-1\nInvalid argument to dumpheap operation: -some\n"},
		{"dumpheap|a|-all|10", "-1\nCompression level out of range (1-9): 10\n"},
		{"dumpheap|no/a|-all|1", "0\nDumping heap to no/a ...\nUnable to create no/a: No such file or directory\n"},
		{"inspectheap|-all|counts", "0\nHeap inspection file created: counts\n"},
		{"inspectheap|-all|counts", "-1\nUnable to create counts: File exists\n"},
		{"jcmd|GC.heap_dump -overwrite counts", illegal + "Unknown argument '-overwrite' in diagnostic command.\n"},
	} {
		if got := ask(t, strings.Split(c[0], "|")...); got != c[1] {
			t.Errorf("%s: got %q, want %q", c[0], got, c[1])
		}
	}
	if left, _ := filepath.Glob("*"); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}
