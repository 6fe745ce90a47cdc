package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// patience is how long a client may take to send its request, or to take a part of the reply.
	patience   = 30 * time.Second
	replyPart  = 64 << 10
	maxClients = 64 // more wait in the socket's queue
)

// A Server listens on this process's socket.
type Server struct {
	path     string
	made     os.FileInfo
	listener *net.UnixListener
	handle   Handler
	patience time.Duration
	closed   context.Context
	close    context.CancelFunc
}

// SocketPath returns where the tools look for this process.
func SocketPath(tmp string) string { return filepath.Join(tmp, ".java_pid"+strconv.Itoa(os.Getpid())) }

// Listen serves requests at [SocketPath], each on a goroutine of its own. It replaces
// nothing there but a socket of this user's on which nobody listens.
func Listen(tmp string, handle Handler) (*Server, error) {
	return listen(SocketPath(tmp), handle, patience)
}

func listen(path string, handle Handler, patience time.Duration) (*Server, error) {
	if err := makeWay(path); err != nil {
		return nil, err
	}
	// Linux gives the name the mode of the socket, so it is never open to others.
	// Binding fails on any name that exists, and follows no link.
	private := net.ListenConfig{Control: func(_, _ string, c syscall.RawConn) (err error) {
		failure := c.Control(func(fd uintptr) { err = unix.Fchmod(int(fd), 0o600) })
		return cmp.Or(failure, err)
	}}
	listener, err := private.Listen(context.Background(), "unix", path)
	if err != nil {
		return nil, err
	}
	s := &Server{path: path, listener: listener.(*net.UnixListener), handle: handle, patience: patience}
	if s.made, err = os.Lstat(path); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s.listener.SetUnlinkOnClose(false)
	s.closed, s.close = context.WithCancel(context.Background())
	go s.accept()
	return s, nil
}

func makeWay(path string) error {
	old, err := os.Lstat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return err
	case old.Mode().Type() != os.ModeSocket:
		return fmt.Errorf("%s is a link or a file, not a socket", path)
	case owner(old) != os.Geteuid():
		return fmt.Errorf("%s belongs to another user", path)
	}
	// Containers that share the folder may have a process of the same id.
	conn, err := net.Dial("unix", path)
	if errors.Is(err, unix.ECONNREFUSED) {
		return os.Remove(path)
	} else if err == nil {
		err = cmp.Or(conn.Close(), fmt.Errorf("%s is in use", path))
	}
	return err
}

func owner(info os.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

// IsWanted reports whether a tool has left the file that makes a SIGQUIT a request
// for the socket.
func IsWanted(tmp string) bool {
	return slices.ContainsFunc([]string{".", tmp}, func(folder string) bool {
		info, err := os.Lstat(filepath.Join(folder, ".attach_pid"+strconv.Itoa(os.Getpid())))
		return err == nil && (owner(info) == os.Geteuid() || owner(info) == 0)
	})
}

// IsReachable reports whether the socket still has its name, which a cleaner of
// temporary files may have removed.
func (s *Server) IsReachable() bool {
	now, err := os.Lstat(s.path)
	return err == nil && os.SameFile(now, s.made)
}

// Close removes the socket and hangs up. It does not wait for the handlers.
func (s *Server) Close() {
	if s.closed.Err() == nil && s.IsReachable() {
		_ = os.Remove(s.path) // the next process of this id makes way for itself
	}
	s.close()
	_ = s.listener.Close() // fails only the second time
}

func (s *Server) accept() {
	clients := make(chan struct{}, maxClients)
	for s.closed.Err() == nil {
		conn, err := s.listener.AcceptUnix()
		if err != nil {
			time.Sleep(50 * time.Millisecond) // descriptors may be free by then
			continue
		}
		clients <- struct{}{}
		go func() {
			s.serve(conn)
			<-clients
		}()
	}
}

// serve has nobody to report a failure to but the client that caused it.
func (s *Server) serve(conn *net.UnixConn) {
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	defer context.AfterFunc(s.closed, hangUp)()
	if peer, err := peerOf(conn); err != nil || !isTrusted(peer) || conn.SetReadDeadline(time.Now().Add(s.patience)) != nil {
		return
	}
	status, text := answer(conn, s.handle)
	for part := range slices.Chunk(append(fmt.Appendln(nil, status), text...), replyPart) {
		if conn.SetWriteDeadline(time.Now().Add(s.patience)) != nil {
			return
		}
		if _, err := conn.Write(part); err != nil {
			return
		}
	}
}

func peerOf(conn *net.UnixConn) (peer *unix.Ucred, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	failure := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	return peer, cmp.Or(failure, err)
}

// isTrusted is HotSpot's rule. A client can have files written with this process's rights.
func isTrusted(peer *unix.Ucred) bool {
	return peer.Uid == 0 || int(peer.Uid) == os.Geteuid() && int(peer.Gid) == os.Getegid()
}
