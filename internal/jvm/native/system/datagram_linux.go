package system

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func (p *poller) addDatagrams(all vm.Natives) {
	all["java/net/DatagramPacket.init"] = vm.Nothing
	all.Add("sun/nio/ch/DatagramChannelImpl", vm.Natives{
		"receive0": func(t *vm.Thread, a vm.Args) vm.Value {
			x := transferOf(t, a, reading, oneBuffer(a))
			x.peer = vm.Memory(a.Long(3), unix.SizeofSockaddrInet6)
			n, err := p.run(t, x)
			for connected := a.Bool(4); !connected && errors.Is(err, unix.ECONNREFUSED); { // news of an earlier peer
				n, err = p.run(t, x)
			}
			complainOfPort(t, err)
			return status(t, n, err)
		},
		"send0": func(t *vm.Thread, a vm.Args) vm.Value {
			x := transferOf(t, a, writing, oneBuffer(a))
			x.peer = first(inMemory(t, a, 3))
			n, err := p.run(t, x)
			complainOfPort(t, err)
			return status(t, n, err)
		},
		"disconnect0": vm.Do(func(t *vm.Thread, a vm.Args) {
			var nowhere unix.RawSockaddrInet6
			_, err := instant(unix.SYS_CONNECT, fdArg(t, a, 0), unsafe.Pointer(&nowhere), unix.SizeofSockaddrInet6, 0)
			checkSocket(t, err)
		}),
	})
}

// A membership is the level and the structure of a request about a multicast group.
type membership func(a vm.Args) (level int, request []byte, hasSource bool)

// membership4 gives an ip_mreq, which a source makes an ip_mreq_source.
func membership4(a vm.Args) (level int, request []byte, hasSource bool) {
	for i := range 2 + int(vm.Bool(a.Int(4) != 0)) {
		request = binary.BigEndian.AppendUint32(request, uint32(a.Int(2+i)))
	}
	return unix.IPPROTO_IP, request, a.Int(4) != 0
}

// membership6 gives an ipv6_mreq, or with a source a group_source_req.
func membership6(a vm.Args) (level int, request []byte, hasSource bool) {
	group := vm.Elements[byte](a.Ref(2))
	if a.Ref(4) == nil {
		return unix.IPPROTO_IPV6, binary.NativeEndian.AppendUint32(append(request, group...), uint32(a.Int(3))), false
	}
	request = binary.NativeEndian.AppendUint64(nil, uint64(a.Int(3))) // with its padding
	for _, address := range [][]byte{group, vm.Elements[byte](a.Ref(4))} {
		var storage [128]byte
		*(*unix.RawSockaddrInet6)(unsafe.Pointer(&storage)) = unix.RawSockaddrInet6{Family: unix.AF_INET6, Addr: [16]byte(address)}
		request = append(request, storage[:]...)
	}
	return unix.IPPROTO_IPV6, request, true
}

func addMulticast(all vm.Natives) {
	// The options are for false and for true as the first argument.
	change := func(form membership, whole, bySource [2]int) vm.Native {
		return func(t *vm.Thread, a vm.Args) vm.Value {
			level, request, hasSource := form(a)
			options := whole
			if hasSource {
				options = bySource
			}
			return socketStatus(t, 0, unix.SetsockoptString(fdArg(t, a, 1), level, options[a.Value(0)], string(request)))
		}
	}
	blocking4, blocking6 := [2]int{unix.IP_UNBLOCK_SOURCE, unix.IP_BLOCK_SOURCE}, [2]int{unix.MCAST_UNBLOCK_SOURCE, unix.MCAST_BLOCK_SOURCE}
	all.Add(netClass, vm.Natives{
		"joinOrDrop4": change(membership4,
			[2]int{unix.IP_DROP_MEMBERSHIP, unix.IP_ADD_MEMBERSHIP}, [2]int{unix.IP_DROP_SOURCE_MEMBERSHIP, unix.IP_ADD_SOURCE_MEMBERSHIP}),
		"joinOrDrop6": change(membership6,
			[2]int{unix.IPV6_DROP_MEMBERSHIP, unix.IPV6_ADD_MEMBERSHIP}, [2]int{unix.MCAST_LEAVE_SOURCE_GROUP, unix.MCAST_JOIN_SOURCE_GROUP}),
		"blockOrUnblock4": change(membership4, blocking4, blocking4),
		"blockOrUnblock6": change(membership6, blocking6, blocking6),
		"setInterface4": vm.Do(func(t *vm.Thread, a vm.Args) {
			checkSocket(t, unix.SetsockoptInet4Addr(fdArg(t, a, 0), unix.IPPROTO_IP, unix.IP_MULTICAST_IF, inet4(a.Int(1))))
		}),
		"getInterface4": func(t *vm.Thread, a vm.Args) vm.Value {
			address, err := unix.GetsockoptInet4Addr(fdArg(t, a, 0), unix.IPPROTO_IP, unix.IP_MULTICAST_IF)
			return socketStatus(t, int(int32(binary.BigEndian.Uint32(address[:]))), err)
		},
		"setInterface6": vm.Do(func(t *vm.Thread, a vm.Args) {
			option{unix.IPPROTO_IPV6, unix.IPV6_MULTICAST_IF}.set(t, fdArg(t, a, 0), a.Int(1))
		}),
		"getInterface6": func(t *vm.Thread, a vm.Args) vm.Value {
			return option{unix.IPPROTO_IPV6, unix.IPV6_MULTICAST_IF}.get(t, fdArg(t, a, 0))
		},
	})
}
