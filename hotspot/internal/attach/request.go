// Package attach is the server of HotSpot's attach protocol, version 1, which jcmd, jmap,
// jinfo and jstack speak.
//
// A connection carries one request of five strings that each end in a NUL: the version,
// the operation and three arguments. The reply is a status, a line break, and text.
package attach

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A Request is one operation. Arguments that were not given are empty.
type Request struct {
	Operation string
	Args      [3]string
}

// A Handler writes the text of a reply. If it fails, the text is that of its error.
type Handler func(r Request, reply io.Writer) error

// maxRequest is far above HotSpot's own limit of 1024 bytes for an argument.
const maxRequest = 64 << 10

// The statuses.
const (
	succeeded  = 0
	failed     = -1
	badVersion = 101
)

var (
	errVersion = errors.New("Only version 1 of the attach protocol is supported")
	errTooLong = fmt.Errorf("The request is longer than %d bytes", maxRequest)
)

func readRequest(from io.Reader) (Request, error) {
	limited := &io.LimitedReader{R: from, N: maxRequest}
	in := bufio.NewReader(limited)
	var words [5]string
	for i := range words {
		word, err := in.ReadString(0)
		switch {
		case err != nil && limited.N == 0:
			return Request{}, errTooLong
		case err != nil:
			return Request{}, fmt.Errorf("The request is incomplete: %w", err)
		case i == 0 && word != "1\x00":
			return Request{}, errVersion
		}
		words[i] = word[:len(word)-1]
	}
	return Request{words[1], [3]string(words[2:])}, nil
}

// answer reads a request and carries it out. The reply is kept in memory, so that no
// handler ever waits for a client.
func answer(from io.Reader, handle Handler) (status int, text []byte) {
	defer func() {
		if fault := recover(); fault != nil { // a tool must not end the program that it looks at
			status, text = failed, fmt.Appendf(nil, "java.lang.InternalError: %v\n", fault)
		}
	}()
	var reply bytes.Buffer
	r, err := readRequest(from)
	if err == nil {
		err = handle(r, &reply)
	}
	switch {
	case err == nil:
		return succeeded, reply.Bytes()
	case errors.Is(err, errVersion):
		return badVersion, fmt.Appendln(nil, err)
	default:
		return failed, fmt.Appendln(nil, err)
	}
}
