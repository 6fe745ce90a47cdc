//go:build linux

package jvm

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/internal/jvm/javatest"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

const (
	connections, runs = 16, 3
	warmUp, measured  = 15 * time.Second, 5 * time.Second
)

// BenchmarkJetty asks a servlet for 1 KB of JSON over loopback. Each connection sends its next
// request as soon as it has an answer.
func BenchmarkJetty(b *testing.B) {
	t := newTrack(b)
	path := javatest.Servers(b, t.root+"/internal/jvm/javatest/testdata/servers")
	table := "| VM | Requests a second | Median, ms | p99, ms |\n|---|--:|--:|--:|\n"
	var all [2][]time.Duration
	for range runs {
		for i, launcher := range [][]string{t.tenure, t.hotSpot} {
			all[i] = append(all[i], t.serve(slices.Concat(launcher, []string{"-Xmx256m", "-XX:+UseG1GC", "-cp", path, "Web"}))...)
		}
	}
	for i, times := range all {
		slices.Sort(times)
		millis := func(percent int) float64 { return times[len(times)*percent/100].Seconds() * 1000 }
		table += fmt.Sprintf("| %s | %.0f | %.2f | %.2f |\n", []string{"Tenure", "HotSpot"}[i], float64(len(times))/runs/measured.Seconds(), millis(50), millis(99))
	}
	fmt.Printf("\n%s\n", table)
}

// serve returns how long each request took after the warm-up.
func (t track) serve(command []string) []time.Duration {
	server := exec.CommandContext(t.Context(), command[0], command[1:]...)
	server.Env = jdktest.Environ(jdktest.Need(t, 17))
	input, inputErr := server.StdinPipe()
	output, outputErr := server.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, server.Start()); err != nil {
		t.Fatal(err)
	}
	port, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	var clients sync.WaitGroup
	times, errs, start := make([][]time.Duration, connections), make([]error, connections), time.Now().Add(warmUp)
	for i := range times {
		clients.Go(func() { times[i], errs[i] = ask("127.0.0.1:"+strings.TrimSpace(port), start) })
	}
	clients.Wait()
	if err := errors.Join(errors.Join(errs...), input.Close(), server.Wait()); err != nil {
		t.Fatal(err)
	}
	return slices.Concat(times...)
}

func ask(address string, start time.Time) (times []time.Duration, err error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	answers := bufio.NewReader(conn)
	for sent := time.Now(); sent.Sub(start) < measured; sent = time.Now() {
		if _, err := io.WriteString(conn, "GET /items?name=widget&items=40 HTTP/1.1\r\nHost: localhost\r\nAccept: */*\r\n\r\n"); err != nil {
			return nil, err
		}
		answer, err := http.ReadResponse(answers, nil)
		if err != nil {
			return nil, err
		}
		if err := answer.Body.Close(); err != nil || answer.StatusCode != http.StatusOK { // closing reads the rest
			return nil, errors.Join(err, errors.New(answer.Status))
		}
		if sent.After(start) {
			times = append(times, time.Since(sent))
		}
	}
	return times, nil
}
