package attach

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/test/testkit"
)

var must = testkit.Must

func serve(t *testing.T, path string, patience time.Duration) *Server {
	t.Helper()
	s, err := listen(path, echo, patience)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func send(t *testing.T, path, request string) net.Conn {
	t.Helper()
	conn, err := net.Dial("unix", path)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, _ = io.WriteString(conn, request) // the server may have hung up, which the reply shows
	return conn
}

func rest(conn net.Conn) string {
	text, _ := io.ReadAll(conn) // a reset ends it too
	return string(text)
}

func wantService(t *testing.T, path string) {
	t.Helper()
	if got := rest(send(t, path, wire("1", "a", "", "", ""))); got != "0\n"+`a["" "" ""]` {
		t.Errorf("the reply is %q", got)
	}
}

func TestSocketIsPrivateAndRemoved(t *testing.T) {
	defer unix.Umask(unix.Umask(0))
	path := SocketPath(t.TempDir())
	s := serve(t, path, patience)
	if info, err := os.Lstat(path); err != nil || info.Mode() != os.ModeSocket|0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	idle := send(t, path, "1")
	wantService(t, path)
	s.Close()
	if _, err := os.Lstat(path); !os.IsNotExist(err) || rest(idle) != "" {
		t.Errorf("after Close: %v", err)
	}
}

func TestStuckClientsHoldUpNobody(t *testing.T) {
	path := SocketPath(t.TempDir())
	serve(t, path, time.Hour)
	send(t, path, "")
	send(t, path, wire("1", "half"))
	send(t, path, wire("1", "flood", "", "", ""))
	must(t, send(t, path, wire("1", "flood", "", "", "")).Close())
	send(t, path, strings.Repeat("x", 2*maxRequest))
	wantService(t, path)
}

func TestStuckClientsAreDropped(t *testing.T) {
	path := SocketPath(t.TempDir())
	serve(t, path, 10*time.Millisecond)
	var clients []net.Conn
	for range maxClients + 8 {
		clients = append(clients, send(t, path, "1"))
	}
	for _, conn := range clients {
		if got := rest(conn); got != "" && !strings.HasPrefix(got, "-1\nThe request is incomplete") {
			t.Errorf("the reply is %q", got)
		}
	}
}

func TestWhatIsInTheWay(t *testing.T) {
	folder := t.TempDir()
	path, target := SocketPath(folder), filepath.Join(folder, "target")
	refused := func(want string) {
		t.Helper()
		before, err := os.Lstat(path)
		must(t, err)
		if _, err := Listen(folder, echo); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if after, err := os.Lstat(path); err != nil || !os.SameFile(before, after) {
			t.Errorf("it was replaced: %v", err)
		}
	}
	must(t, os.Symlink(target, path))
	refused("is a link")
	if _, err := os.Lstat(target); !os.IsNotExist(err) {
		t.Errorf("the link was followed: %v", err)
	}
	must(t, os.Remove(path))

	killed := serve(t, path, patience)
	refused("is in use")
	killed.close()
	must(t, killed.listener.Close())
	if os.Geteuid() == 0 {
		must(t, os.Lchown(path, 12345, 12345))
		refused("another user")
		must(t, os.Lchown(path, 0, 0))
	}
	serve(t, path, patience)
	wantService(t, path)
}

func TestCloseLeavesASuccessorAlone(t *testing.T) {
	path := SocketPath(t.TempDir())
	first := serve(t, path, patience)
	must(t, os.Remove(path))
	serve(t, path, patience)
	if first.IsReachable() {
		t.Error("it has lost its name, and does not know")
	}
	first.Close()
	wantService(t, path)
}

func TestOnlyTheUserAndRootAreTrusted(t *testing.T) {
	uid, gid := uint32(os.Geteuid()), uint32(os.Getegid())
	for peer, want := range map[unix.Ucred]bool{{Uid: uid, Gid: gid}: true, {Uid: 0, Gid: 7}: true, {Uid: uid + 1, Gid: gid}: false} {
		if isTrusted(&peer) != want {
			t.Errorf("%+v: want %v", peer, want)
		}
	}
}

func TestTriggerFile(t *testing.T) {
	tmp, name := t.TempDir(), ".attach_pid"+strconv.Itoa(os.Getpid())
	t.Chdir(t.TempDir())
	for _, path := range []string{name, filepath.Join(tmp, name)} {
		before := IsWanted(tmp)
		must(t, os.WriteFile(path, nil, 0o600))
		if before || !IsWanted(tmp) {
			t.Errorf("%s: wanted before it existed: %v", path, before)
		}
		must(t, os.Remove(path))
	}
}
