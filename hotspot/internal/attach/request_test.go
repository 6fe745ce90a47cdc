package attach

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func wire(words ...string) string { return strings.Join(words, "\x00") + "\x00" }

func echo(r Request, reply io.Writer) error {
	switch r.Operation {
	case "fail":
		return errors.New("refused")
	case "panic":
		panic("broken")
	case "flood":
		_, err := reply.Write(make([]byte, 4<<20))
		return err
	}
	_, err := fmt.Fprintf(reply, "%s%q", r.Operation, r.Args)
	return err
}

func TestAnswers(t *testing.T) {
	for request, want := range map[string]string{
		wire("1", "jcmd", "GC.run", "", "c"):   `0 jcmd["GC.run" "" "c"]`,
		wire("1", "a", "", "", "") + "rubbish": `0 a["" "" ""]`,
		wire("1", "fail", "", "", ""):          "-1 refused\n",
		wire("1", "panic", "", "", ""):         "-1 java.lang.InternalError: broken\n",
		wire("2", "a", "", "", ""):             "101 Only version 1 of the attach protocol is supported\n",
		wire("1", "a", "", ""):                 "-1 The request is incomplete: EOF\n",
		"":                                     "-1 The request is incomplete: EOF\n",
		wire("1", "a", strings.Repeat("x", maxRequest), "", ""): "-1 The request is longer than 65536 bytes\n",
	} {
		status, text := answer(strings.NewReader(request), echo)
		if got := fmt.Sprintf("%d %s", status, text); got != want {
			t.Errorf("%.40q: got %q, want %q", request, got, want)
		}
	}
}

func FuzzReadRequest(f *testing.F) {
	for _, seed := range []string{wire("1", "dumpheap", "/a", "-live", ""), wire("2", "13", "getversion"), "1", "\x00\x00\x00\x00\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := readRequest(iotest.OneByteReader(bytes.NewReader(data)))
		head := data[:min(len(data), maxRequest)]
		if valid := bytes.HasPrefix(head, []byte("1\x00")) && bytes.Count(head, []byte{0}) >= 5; valid != (err == nil) {
			t.Fatalf("%q: got the error %v", data, err)
		}
		if again := wire("1", r.Operation, r.Args[0], r.Args[1], r.Args[2]); err == nil && !bytes.HasPrefix(data, []byte(again)) {
			t.Errorf("%q was read as %q", data, again)
		}
	})
}
