package system

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addWatches(all vm.Natives) {
	all.Add("sun/nio/fs/LinuxWatchService", vm.Natives{
		"eventSize": constant(unix.SizeofInotifyEvent),
		"eventOffsets": func(t *vm.Thread, _ vm.Args) vm.Value {
			var e unix.InotifyEvent
			return vm.Object(vm.NewArrayOf(t, []int32{
				int32(unsafe.Offsetof(e.Wd)), int32(unsafe.Offsetof(e.Mask)), int32(unsafe.Offsetof(e.Cookie)),
				int32(unsafe.Offsetof(e.Len)), unix.SizeofInotifyEvent,
			}))
		},
		"inotifyInit":       givesInt(0, func(numbers) (int, error) { return unix.InotifyInit1(unix.IN_CLOEXEC) }),
		"inotifyAddWatch":   givesInt(3, func(n numbers) (int, error) { return unix.InotifyAddWatch(n.int(0), n.text(1), n.mode(2)) }),
		"inotifyRmWatch":    givesInt(2, func(n numbers) (int, error) { return unix.InotifyRmWatch(n.int(0), n.mode(1)) }),
		"configureBlocking": givesVoid(2, func(n numbers) error { return unix.SetNonblock(n.int(0), !n[1].Bool()) }),
		// The pair only wakes the poller, which a pipe does as well.
		"socketpair": vm.Do(func(t *vm.Thread, a vm.Args) {
			ends := make([]int, 2)
			checkUnix(t, unix.Pipe2(ends, unix.O_CLOEXEC))
			copy(vm.Elements[int32](a.Ref(0)), []int32{int32(ends[0]), int32(ends[1])})
		}),
		"poll": givesInt(2, func(n numbers) (int, error) {
			return unix.Poll([]unix.PollFd{{Fd: n[0].Int(), Events: unix.POLLIN}, {Fd: n[1].Int(), Events: unix.POLLIN}}, -1)
		}),
	})
}
