package system

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const (
	netClass        = "sun/nio/ch/Net"
	socketException = "java/net/SocketException"
)

var socketExceptions = map[unix.Errno]string{
	unix.EPROTO: "ProtocolException", unix.EHOSTUNREACH: "NoRouteToHostException",
	unix.ECONNREFUSED: "ConnectException", unix.ETIMEDOUT: "ConnectException", unix.ENOTCONN: "ConnectException",
	unix.EADDRINUSE: "BindException", unix.EADDRNOTAVAIL: "BindException", unix.EACCES: "BindException",
}

func checkSocket(t *vm.Thread, err error) {
	if err == nil {
		return
	}
	if class, special := socketExceptions[errnoOf(err)]; special {
		t.Throw("java/net/"+class, reason(err))
	}
	t.Throw(socketException, reason(err))
}

// socketStatus is [status] with the exceptions of sockets.
func socketStatus(t *vm.Thread, n int, err error) vm.Value {
	if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, errSignalled) {
		checkSocket(t, err)
	}
	return status(t, n, err)
}

func complainOfReset(t *vm.Thread, err error) {
	if errors.Is(err, unix.ECONNRESET) {
		t.Throw("sun/net/ConnectionResetException", "Connection reset")
	}
}

func complainOfPort(t *vm.Thread, err error) {
	if errors.Is(err, unix.ECONNREFUSED) {
		t.Throw("java/net/PortUnreachableException", "")
	}
	socketStatus(t, 0, err)
}

func (p *poller) addSockets(all vm.Natives) {
	yes, stack := constant(vm.Bool(true)), new(ipStack)
	hasIPv6 := func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Bool(stack.hasIPv6(t)) }
	all["java/net/InetAddressImplFactory.isIPv6Supported"], all["java/net/InetAddress.isIPv4Available"] = hasIPv6, yes
	all.Add(netClass, vm.Natives{
		"isIPv6Available0": hasIPv6, "isReusePortAvailable0": yes, "isExclusiveBindAvailable": constant(-1),
		"shouldSetBothIPv4AndIPv6Options0": yes, "canIPv6SocketJoinIPv4Group0": yes, "canUseIPv6OptionsWithIPv4LocalAddress0": yes,
		"canJoin6WithIPv4Group0": vm.Nothing, "shouldShutdownWriteBeforeClose0": vm.Nothing,
		"pollinValue": constant(unix.POLLIN), "polloutValue": constant(unix.POLLOUT), "pollconnValue": constant(unix.POLLOUT),
		"pollerrValue": constant(unix.POLLERR), "pollhupValue": constant(unix.POLLHUP), "pollnvalValue": constant(unix.POLLNVAL),

		"socket0": func(t *vm.Thread, a vm.Args) vm.Value {
			fd, err := openSocket(a.Bool(0) && stack.hasIPv6(t), a.Bool(1), a.Bool(2))
			return socketStatus(t, fd, err)
		},
		"bind0": vm.Do(func(t *vm.Thread, a vm.Args) {
			address := socketAddress(t, a, 3, a.Bool(1) && stack.hasIPv6(t))
			checkSocket(t, unix.Bind(fdArg(t, a, 0), address))
		}),
		"listen": vm.Do(func(t *vm.Thread, a vm.Args) { checkSocket(t, unix.Listen(fdArg(t, a, 0), int(a.Int(1)))) }),
		"connect0": func(t *vm.Thread, a vm.Args) vm.Value {
			address := socketAddress(t, a, 2, a.Bool(0) && stack.hasIPv6(t))
			return socketStatus(t, 1, startConnecting(fdArg(t, a, 1), address))
		},
		"accept": p.accept(func(t *vm.Thread, peer unix.Sockaddr) vm.Ref {
			address, port := splitAddress(t, peer)
			return t.Construct("java/net/InetSocketAddress", "(Ljava/net/InetAddress;I)V", vm.Object(address.object(t, "")), port)
		}),
		"shutdown": vm.Do(func(t *vm.Thread, a vm.Args) {
			if err := unix.Shutdown(fdArg(t, a, 0), int(a.Int(1))); !errors.Is(err, unix.ENOTCONN) {
				checkSocket(t, err)
			}
		}),
		"localPort": portOf(unix.Getsockname), "localInetAddress": addressOf(unix.Getsockname),
		"remotePort": portOf(unix.Getpeername), "remoteInetAddress": addressOf(unix.Getpeername),
		"poll": func(t *vm.Thread, a vm.Args) vm.Value {
			return vm.Value(p.pollSocket(t, a, int16(a.Int(1)), a.Long(2)))
		},
		"pollConnect": p.pollConnect,
		"available": func(t *vm.Thread, a vm.Args) vm.Value {
			n, err := unix.IoctlGetUint32(fdArg(t, a, 0), unix.SIOCINQ)
			return socketStatus(t, int(n), err)
		},
		"sendOOB": func(t *vm.Thread, a vm.Args) vm.Value {
			return status(t, 1, unix.Send(fdArg(t, a, 0), []byte{byte(a.Int(1))}, unix.MSG_OOB|unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL))
		},
		"discardOOB": func(t *vm.Thread, a vm.Args) vm.Value {
			n, _, _ := unix.Recvfrom(fdArg(t, a, 0), make([]byte, 1), unix.MSG_OOB|unix.MSG_DONTWAIT) // an error means that there is none
			return vm.Bool(n > 0)
		},
	})
	all["sun/nio/ch/UnixAsynchronousSocketChannelImpl.checkConnect"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		checkSocket(t, pendingError(int(a.Int(0))))
	})
	p.addDatagrams(all)
	p.addUnixSockets(all)
	addInterfaces(all, stack)
	addInherited(all)
	addOptions(all)
	addMulticast(all)
	addAddressLayout(all)
}

// openSocket makes one for IPv6 that serves IPv4 too.
func openSocket(ipv6, stream, reuse bool) (int, error) {
	family, kind := unix.AF_INET, unix.SOCK_DGRAM
	if ipv6 {
		family = unix.AF_INET6
	}
	if stream {
		kind = unix.SOCK_STREAM
	}
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	set := func(wanted bool, level, option, value int) {
		if !wanted {
			return
		}
		if refusal := unix.SetsockoptInt(fd, level, option, value); !errors.Is(refusal, unix.ENOPROTOOPT) {
			err = errors.Join(err, refusal)
		}
	}
	set(ipv6, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0)
	set(reuse, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	// Linux would deliver what is sent to groups that only other sockets have joined.
	set(!stream, unix.IPPROTO_IP, unix.IP_MULTICAST_ALL, 0)
	set(!stream && ipv6, unix.IPPROTO_IPV6, unix.IPV6_MULTICAST_ALL, 0)
	set(!stream && ipv6, unix.IPPROTO_IPV6, unix.IPV6_MULTICAST_HOPS, 1)
	if err != nil {
		return -1, errors.Join(err, unix.Close(fd))
	}
	return fd, nil
}

// startConnecting never waits. The library polls after EAGAIN, even if the socket blocks.
func startConnecting(fd int, address unix.Sockaddr) error {
	err := connectNow(fd, address)
	if errors.Is(err, unix.EINPROGRESS) {
		return unix.EAGAIN
	} else if errors.Is(err, unix.EAGAIN) { // Linux's word for having no port left
		return unix.EADDRNOTAVAIL
	}
	return err
}

func connectNow(fd int, address unix.Sockaddr) error {
	if !blocks(fd) {
		return unix.Connect(fd, address)
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return err
	}
	return errors.Join(unix.Connect(fd, address), unix.SetNonblock(fd, false))
}

func pendingError(fd int) error {
	errno, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR)
	if errno != 0 {
		return unix.Errno(errno)
	}
	return err
}

// pollSocket gives no events after a timeout or a signal.
func (p *poller) pollSocket(t *vm.Thread, a vm.Args, events int16, millis int64) int16 {
	found, err := p.poll(t, fdArg(t, a, 0), events, deadlineIn(millis))
	if !errors.Is(err, errTimeout) {
		socketStatus(t, 0, err)
	}
	return found
}

func (p *poller) pollConnect(t *vm.Thread, a vm.Args) vm.Value {
	found := p.pollSocket(t, a, unix.POLLOUT, a.Long(1))
	if found != 0 {
		checkSocket(t, pendingError(fdArg(t, a, 0)))
	}
	if found&unix.POLLHUP != 0 {
		checkSocket(t, unix.ENOTCONN)
	}
	return vm.Bool(found != 0)
}

// accept makes a native that takes the listener, a FileDescriptor to fill in, and an array for
// the peer. The library lets one thread at a time in, so a connection that is there stays there.
func (p *poller) accept(describe func(*vm.Thread, unix.Sockaddr) vm.Ref) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value {
		var peer unix.Sockaddr
		listener, fd, err := fdArg(t, a, 0), -1, error(unix.ECONNABORTED)
		for errors.Is(err, unix.ECONNABORTED) {
			if err = nil; blocks(listener) {
				_, err = p.poll(t, listener, unix.POLLIN, forever)
			}
			if err == nil {
				err = attempt(t, func() (err error) {
					fd, peer, err = unix.Accept4(listener, unix.SOCK_CLOEXEC)
					return err
				})
			}
		}
		if err == nil {
			*fdIn(t, a.NonNull(1)) = int32(fd)
			described := describe(t, peer)
			t.SetElement(a.Ref(2), 0, described)
		}
		return status(t, 1, err)
	}
}

// An end finds the address of one end of a socket.
type end func(fd int) (unix.Sockaddr, error)

func (find end) of(t *vm.Thread, fd int) unix.Sockaddr {
	address, err := find(fd)
	checkSocket(t, err)
	return address
}

func portOf(find end) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value {
		_, port := splitAddress(t, find.of(t, fdArg(t, a, 0)))
		return port
	}
}

func addressOf(find end) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value {
		address, _ := splitAddress(t, find.of(t, fdArg(t, a, 0)))
		return vm.Object(address.object(t, ""))
	}
}
