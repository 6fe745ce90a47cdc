package system

import (
	"errors"
	"io"
	"os"
	"strings"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addListings(all vm.Natives) {
	addDirectories(all)
	addMounts(all)
}

func addDirectories(all vm.Natives) {
	open := new(table[os.File])
	all[dispatcher+"opendir0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		return open.add(doUnix(t, a, 1, func(n numbers) (*os.File, error) { return openDirectory(n.text(0)) }))
	}
	all[dispatcher+"fdopendir"] = func(_ *vm.Thread, a vm.Args) vm.Value {
		return open.add(os.NewFile(uintptr(a.Int(0)), "directory"))
	}
	all[dispatcher+"readdir"] = func(t *vm.Thread, a vm.Args) vm.Value {
		dir := open.get(t, a.Long(0))
		names, err := syscall(t, func() ([]string, error) { return dir.Readdirnames(1) })
		if errors.Is(err, io.EOF) {
			return vm.Null
		}
		checkUnix(t, err)
		return vm.Object(bytesOf(t, names[0]))
	}
	all[dispatcher+"closedir"] = func(t *vm.Thread, a vm.Args) vm.Value {
		defer open.remove(t, a)
		checkUnix(t, attempt(t, open.get(t, a.Long(0)).Close))
		return vm.Void
	}
}

// A mountTable is a file such as /proc/mounts, and a position in it.
type mountTable struct {
	lines []string
	next  int
}

var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

func addMounts(all vm.Natives) {
	const class = "sun/nio/fs/LinuxNativeDispatcher."
	open := new(table[mountTable])
	all[class+"init"] = vm.Nothing
	all[class+"endmntent"] = open.remove
	all[class+"setmntent0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		text := doUnix(t, a, 1, func(n numbers) ([]byte, error) { return os.ReadFile(n.text(0)) })
		return open.add(&mountTable{lines: strings.SplitAfter(string(text), "\n")})
	}
	all[dispatcher+"rewind"] = func(t *vm.Thread, a vm.Args) vm.Value {
		open.get(t, a.Long(0)).next = 0
		return vm.Void
	}
	all[dispatcher+"getlinelen"] = func(t *vm.Thread, a vm.Args) vm.Value {
		m := open.get(t, a.Long(0))
		if m.next == len(m.lines) {
			return vm.Int(-1)
		}
		m.next++
		return vm.Int(int32(len(m.lines[m.next-1])))
	}
	all[class+"getmntent0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		names := []string{"name", "dir", "fstype", "opts"}
		for m := open.get(t, a.Long(0)); m.next < len(m.lines); {
			fields := strings.Fields(m.lines[m.next])
			if m.next++; len(fields) < len(names) || fields[0][0] == '#' {
				continue
			}
			for i, name := range names {
				value := bytesOf(t, mountEscapes.Replace(fields[i]))
				t.Set(a.Ref(1), name, value)
			}
			return vm.Int(0)
		}
		return vm.Int(-1)
	}
}
