package system

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func (p *poller) addUnixSockets(all vm.Natives) {
	all.Add("sun/nio/ch/UnixDomainSockets", vm.Natives{
		"init": constant(vm.Bool(true)),
		"socket0": func(t *vm.Thread, _ vm.Args) vm.Value {
			fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
			return socketStatus(t, fd, err)
		},
		"bind0": vm.Do(func(t *vm.Thread, a vm.Args) {
			fd, address := fdArg(t, a, 0), unixAddress(t, a)
			checkSocket(t, attempt(t, func() error { return unix.Bind(fd, address) }))
		}),
		"connect0": func(t *vm.Thread, a vm.Args) vm.Value {
			fd, address := fdArg(t, a, 0), unixAddress(t, a)
			connect := func() error { return connectNow(fd, address) }
			if blocks(fd) { // it waits for room in the listener's queue
				return socketStatus(t, 1, p.inTurns(t, connect))
			}
			checkSocket(t, attempt(t, connect))
			return vm.Int(1)
		},
		"accept0": p.accept(pathIn),
		"localAddress0": func(t *vm.Thread, a vm.Args) vm.Value {
			return vm.Object(pathIn(t, end(unix.Getsockname).of(t, fdArg(t, a, 0))))
		},
	})
}

func unixAddress(t *vm.Thread, a vm.Args) unix.Sockaddr {
	path := string(vm.Elements[byte](a.NonNull(1)))
	if len(path)+1 >= len(unix.RawSockaddrUnix{}.Path) {
		t.Throw(socketException, "Unix domain path too long")
	}
	if strings.HasPrefix(path, "@") { // which to Go is no file
		path = "./" + path
	}
	return &unix.SockaddrUnix{Name: path}
}

// addInherited is for System.inheritedChannel: a socket that inetd or systemd has made stdin.
func addInherited(all vm.Natives) {
	fd := func(a vm.Args) int { return int(a.Int(0)) }
	peer := func(t *vm.Thread, a vm.Args) unix.Sockaddr { return end(unix.Getpeername).of(t, fd(a)) }
	// The library numbers these from one, and has -1 for any other.
	numbered := func(option int, known ...int) vm.Native {
		return func(_ *vm.Thread, a vm.Args) vm.Value {
			value, err := unix.GetsockoptInt(fd(a), unix.SOL_SOCKET, option)
			if i := slices.Index(known, value); i >= 0 && err == nil {
				return vm.Value(i + 1)
			}
			return vm.Int(-1)
		}
	}
	all.Add("sun/nio/ch/InheritedChannel", vm.Natives{
		"soType0":       numbered(unix.SO_TYPE, unix.SOCK_STREAM, unix.SOCK_DGRAM),
		"addressFamily": numbered(unix.SO_DOMAIN, unix.AF_INET, unix.AF_INET6, unix.AF_UNIX),
		"close0":        closeNumber,
		"dup": func(t *vm.Thread, a vm.Args) vm.Value {
			copied, err := unix.FcntlInt(uintptr(fd(a)), unix.F_DUPFD_CLOEXEC, 0)
			return status(t, copied, err)
		},
		"dup2": func(t *vm.Thread, a vm.Args) vm.Value { return status(t, 0, unix.Dup3(fd(a), int(a.Int(1)), 0)) },
		"open0": func(t *vm.Thread, a vm.Args) vm.Value {
			path, mode := a.String(0), int(a.Int(1))
			return vm.Value(doIO(t, func() (int, error) { return unix.Open(path, mode|unix.O_CLOEXEC, 0) }))
		},
		"isConnected": func(_ *vm.Thread, a vm.Args) vm.Value {
			_, err := unix.Getpeername(fd(a))
			return vm.Bool(err == nil)
		},
		"inetPeerAddress0": func(t *vm.Thread, a vm.Args) vm.Value {
			address, _ := splitAddress(t, peer(t, a))
			return vm.Object(address.object(t, ""))
		},
		"peerPort0": func(t *vm.Thread, a vm.Args) vm.Value {
			_, port := splitAddress(t, peer(t, a))
			return port
		},
		"unixPeerAddress0": func(t *vm.Thread, a vm.Args) vm.Value { return vm.Object(pathIn(t, peer(t, a))) },
	})
}
