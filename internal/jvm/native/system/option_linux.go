package system

import (
	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// An option is a setting of a socket that the library sees as an int.
type option struct{ level, name int }

var (
	linger        = option{unix.SOL_SOCKET, unix.SO_LINGER}
	receiveBuffer = option{unix.SOL_SOCKET, unix.SO_RCVBUF}
	sendBuffer    = option{unix.SOL_SOCKET, unix.SO_SNDBUF}
	serviceType   = option{unix.IPPROTO_IP, unix.IP_TOS}
	trafficClass  = option{unix.IPPROTO_IPV6, unix.IPV6_TCLASS}
)

func (o option) get(t *vm.Thread, fd int) vm.Value {
	if o != linger {
		value, err := unix.GetsockoptInt(fd, o.level, o.name)
		return socketStatus(t, value, err)
	}
	value, err := unix.GetsockoptLinger(fd, o.level, o.name)
	if checkSocket(t, err); value.Onoff == 0 {
		return vm.Int(-1)
	}
	return vm.Int(value.Linger)
}

func (o option) set(t *vm.Thread, fd int, value int32) {
	if o == linger {
		checkSocket(t, unix.SetsockoptLinger(fd, o.level, o.name, &unix.Linger{Onoff: vm.Bool(value >= 0).Int(), Linger: max(value, 0)}))
	} else {
		checkSocket(t, unix.SetsockoptInt(fd, o.level, o.name, int(value)))
	}
}

func addOptions(all vm.Natives) {
	all.Add(netClass, vm.Natives{
		"getIntOption0": func(t *vm.Thread, a vm.Args) vm.Value {
			o := option{int(a.Int(2)), int(a.Int(3))}
			value := o.get(t, fdArg(t, a, 0))
			if converted := a.Bool(1); converted && (o == receiveBuffer || o == sendBuffer) {
				return value / 2 // Linux doubles what it is given
			}
			return value
		},
		"setIntOption0": vm.Do(func(t *vm.Thread, a vm.Args) {
			fd, o := fdArg(t, a, 0), option{int(a.Int(2)), int(a.Int(3))}
			if o.set(t, fd, a.Int(4)); o == trafficClass && a.Bool(5) {
				serviceType.set(t, fd, a.Int(4)) // for what the socket sends by IPv4
			}
		}),
	})
	addExtendedOptions(all)
}

// addExtendedOptions has those of jdk.net, whose natives take the number of the file.
func addExtendedOptions(all vm.Natives) {
	const class = "jdk/net/LinuxSocketOptions."
	for _, feature := range []string{"quickAck", "keepAliveOptions", "incomingNapiId"} {
		all[class+feature+"Supported0"] = constant(vm.Bool(true))
	}
	for name, o := range map[string]option{
		"QuickAck": {unix.IPPROTO_TCP, unix.TCP_QUICKACK}, "IncomingNapiId": {unix.SOL_SOCKET, unix.SO_INCOMING_NAPI_ID},
		"TcpKeepAliveProbes": {unix.IPPROTO_TCP, unix.TCP_KEEPCNT}, "TcpKeepAliveTime": {unix.IPPROTO_TCP, unix.TCP_KEEPIDLE},
		"TcpKeepAliveIntvl": {unix.IPPROTO_TCP, unix.TCP_KEEPINTVL},
	} {
		all[class+"get"+name+"0"] = func(t *vm.Thread, a vm.Args) vm.Value { return o.get(t, int(a.Int(0))) }
		all[class+"set"+name+"0"] = vm.Do(func(t *vm.Thread, a vm.Args) { o.set(t, int(a.Int(0)), a.Int(1)) })
	}
	discovery := [2]option{{unix.IPPROTO_IP, unix.IP_MTU_DISCOVER}, {unix.IPPROTO_IPV6, unix.IPV6_MTU_DISCOVER}}
	all[class+"getIpDontFragment0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		return vm.Bool(discovery[a.Value(1)].get(t, int(a.Int(0))) == unix.IP_PMTUDISC_DO)
	}
	all[class+"setIpDontFragment0"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		for _, o := range discovery[:1+a.Value(2)] {
			o.set(t, int(a.Int(0)), a.Int(1)*unix.IP_PMTUDISC_DO)
		}
	})
	all[class+"getSoPeerCred0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		peer, err := unix.GetsockoptUcred(int(a.Int(0)), unix.SOL_SOCKET, unix.SO_PEERCRED)
		if checkSocket(t, err); int32(peer.Uid) == -1 {
			t.Throw(socketException, reason(unix.ENOTCONN))
		}
		return vm.Long(int64(peer.Uid)<<32 | int64(peer.Gid))
	}
}
