package process

import (
	"os"
	"runtime"
	"runtime/debug"
)

// HastenStartup is for a program that owns its process, and begins by building megabytes that it
// keeps. Go would collect at 4 MB and several times soon after, to no gain, and take two faults for
// most pages. So the first collection is put off until 16 MB, and that room may get huge pages. It
// does nothing if GOGC is set, or Go has collected already.
func HastenStartup(hugePages bool) {
	const room, usualRoom = 16 << 20, 4 << 20
	var stats runtime.MemStats
	if runtime.ReadMemStats(&stats); stats.NumGC > 0 || os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(-1)
	if hugePages {
		adviseHugePages(make([]byte, room))
		runtime.GC() // which frees it, untouched, for what comes next
	}
	debug.SetGCPercent(100 * room / usualRoom)
	runtime.AddCleanup(new([16]*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
