package system

import (
	"net"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const interfaceClass = "java/net/NetworkInterface"

// A link is a network interface, with its addresses.
type link struct {
	net.Interface
	addresses []netip.Prefix
}

// links returns those that have an address. Both lists are in HotSpot's order, which is the
// reverse of the kernel's.
func (s *ipStack) links(t *vm.Thread) []link {
	ipv6 := s.hasIPv6(t)
	all, err := syscall(t, func() (all []link, err error) {
		known, err := net.Interfaces()
		for _, each := range slices.Backward(known) {
			l := link{Interface: each}
			addresses, _ := each.Addrs() // it may have gone meanwhile
			for _, address := range slices.Backward(addresses) {
				if prefix, err := netip.ParsePrefix(address.String()); err == nil && (ipv6 || prefix.Addr().Is4()) {
					l.addresses = append(l.addresses, prefix)
				}
			}
			if l.addresses != nil {
				all = append(all, l)
			}
		}
		return all, err
	})
	checkSocket(t, err)
	return all
}

func (l link) has(address netip.Addr) bool {
	return slices.ContainsFunc(l.addresses, func(p netip.Prefix) bool { return p.Addr() == address })
}

func addInterfaces(all vm.Natives, stack *ipStack) {
	find := func(t *vm.Thread, wanted func(link) bool) vm.Value {
		for _, l := range stack.links(t) {
			if wanted(l) {
				return vm.Object(l.object(t))
			}
		}
		return vm.Null
	}
	// The last argument of these is the interface's index.
	property := func(read func(*vm.Thread, *net.Interface) vm.Value) vm.Native {
		return func(t *vm.Thread, a vm.Args) vm.Value {
			index := int(a.Int(a.Len() - 1))
			found, err := syscall(t, func() (*net.Interface, error) { return net.InterfaceByIndex(index) })
			if err != nil {
				checkSocket(t, unix.ENODEV)
			}
			return read(t, found)
		}
	}
	flags := func(wanted net.Flags) vm.Native {
		return property(func(_ *vm.Thread, i *net.Interface) vm.Value { return vm.Bool(i.Flags&wanted == wanted) })
	}
	all.Add(interfaceClass, vm.Natives{
		"init": vm.Nothing,
		"getAll": func(t *vm.Thread, _ vm.Args) vm.Value {
			found := stack.links(t)
			if found == nil {
				return vm.Null
			}
			return vm.Object(t.ArrayOf(t.Class(interfaceClass), len(found), func(i int) vm.Ref { return found[i].object(t) }))
		},
		"getByName0": func(t *vm.Thread, a vm.Args) vm.Value {
			return find(t, func(l link) bool { return l.Name == a.String(0) })
		},
		"getByIndex0": func(t *vm.Thread, a vm.Args) vm.Value {
			return find(t, func(l link) bool { return l.Index == int(a.Int(0)) })
		},
		"getByInetAddress0": func(t *vm.Thread, a vm.Args) vm.Value {
			return find(t, func(l link) bool { return l.has(addressIn(t, a.NonNull(0)).Addr) })
		},
		"boundInetAddress0": func(t *vm.Thread, a vm.Args) vm.Value {
			return vm.Bool(slices.ContainsFunc(stack.links(t), func(l link) bool { return l.has(addressIn(t, a.NonNull(0)).Addr) }))
		},
		"isUp0": flags(net.FlagUp | net.FlagRunning), "isLoopback0": flags(net.FlagLoopback),
		"isP2P0": flags(net.FlagPointToPoint), "supportsMulticast0": flags(net.FlagMulticast),
		"getMTU0": property(func(_ *vm.Thread, i *net.Interface) vm.Value { return vm.Value(i.MTU) }),
		"getMacAddr0": property(func(t *vm.Thread, i *net.Interface) vm.Value {
			if len(i.HardwareAddr) == 0 {
				return vm.Null
			}
			return vm.Object(vm.NewArrayOf(t, []byte(i.HardwareAddr)))
		}),
	})
}

// object returns a java.net.NetworkInterface.
func (l link) object(t *vm.Thread) vm.Ref {
	const bindingClass = "java/net/InterfaceAddress"
	self := tenure.Keep(t.M, t.Construct(interfaceClass, "()V"))
	set := func(holder tenure.Handle[tenure.Object], field string, v vm.Ref) { t.Set(holder.Get(), field, v) }
	*vm.Scalar[int32](t, self.Get(), "index") = int32(l.Index)
	set(self, "name", t.NewString(l.Name))
	set(self, "displayName", t.Get(self.Get(), "name"))
	set(self, "childs", t.NewArray(t.ArrayClass(t.Class(interfaceClass)), 0))
	set(self, "addrs", t.ArrayOf(t.Class("java/net/InetAddress"), len(l.addresses), func(i int) vm.Ref {
		address := inetAddress{l.addresses[i].Addr(), uint32(l.Index)}.object(t, "")
		if l.addresses[i].Addr().Is6() {
			holder := t.Get(address, "holder6")
			t.Set(holder, "scope_ifname", self.Get())
			*vm.Scalar[bool](t, holder, "scope_ifname_set") = true
		}
		return address
	}))
	set(self, "bindings", t.ArrayOf(t.Class(bindingClass), len(l.addresses), func(i int) vm.Ref {
		binding, prefix := tenure.Keep(t.M, t.Construct(bindingClass, "()V")), l.addresses[i]
		set(binding, "address", t.Element(t.Get(self.Get(), "addrs"), i))
		*vm.Scalar[int16](t, binding.Get(), "maskLength") = int16(prefix.Bits())
		if prefix.Addr().Is4() && l.Flags&net.FlagBroadcast != 0 {
			everyone := prefix.Addr().As4()
			for k, mask := range net.CIDRMask(prefix.Bits(), 32) {
				everyone[k] |= ^mask
			}
			set(binding, "broadcast", inetAddress{Addr: netip.AddrFrom4(everyone)}.object(t, ""))
		}
		return binding.Get()
	}))
	return self.Get()
}
