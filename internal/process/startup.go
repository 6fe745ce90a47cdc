package process

import (
	"os"
	"runtime"
	"runtime/debug"
)

// startupHeap is how much Go's heap may grow in [HastenStartup] before it is collected.
const startupHeap = 16 << 20

// HastenStartup is for a program that owns its process, and begins by building megabytes that it
// keeps. Go would collect at 4 MB and several times soon after, to no gain, and take two faults for
// most pages. So the first collection is put off, unless GOGC is set, and the room gets huge pages.
func HastenStartup() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(-1)
	adviseHugePages(make([]byte, startupHeap)) // untouched, and free again after the next line
	runtime.GC()
	debug.SetGCPercent(100 * startupHeap / (4 << 20))
	runtime.AddCleanup(new([16]*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
