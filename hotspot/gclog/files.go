package gclog

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/process"
)

// expandName fills in a file name's %p and %t.
func expandName(name, pidPrefix string, now time.Time) string {
	return strings.NewReplacer("%p", pidPrefix+pid, "%t", now.Format("2006-01-02_15-04-05")).Replace(name)
}

// A liveFile is the file that a log is being written to.
type liveFile struct {
	path    string
	file    *os.File     // nil after Close; Write then opens path again
	written config.Bytes // since the last rotation
}

func (f *liveFile) open(flags int) (err error) {
	f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|flags, 0o666)
	return err
}

func (f *liveFile) stat() (fs.FileInfo, error) { return os.Stat(f.path) }

// isPipe reports whether opening the file may wait for a reader. That is left to the
// first write, which holds nobody up.
func (f *liveFile) isPipe() bool {
	info, err := f.stat()
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

func (f *liveFile) Write(p []byte) (int, error) {
	if f.file == nil {
		if err := f.open(0); err != nil {
			return 0, err
		}
	}
	n, err := f.file.Write(p)
	f.written += config.Bytes(n)
	return n, err
}

func (f *liveFile) Close() error {
	file := f.file
	if file == nil {
		return nil
	}
	f.file = nil
	return file.Close()
}

// saveAs closes the file, as Windows requires, and renames it. After a failure
// the log goes on in the same file.
func (f *liveFile) saveAs(name string) error {
	f.written = 0
	return errors.Join(f.Close(), os.Rename(f.path, name))
}

// An archivingFile rotates as JDK 17 does: the live file keeps its name, and
// full ones move to name.0, name.1 and so on, in a ring.
type archivingFile struct {
	liveFile
	count, next int
	limit       config.Bytes
}

func openArchiving(path string, spec fileSpec) (*archivingFile, error) {
	f := &archivingFile{liveFile: liveFile{path: path}, count: spec.count, limit: spec.size}
	flags := 0
	// Lstat, because /dev/stdout can be a link to a regular file, and must be
	// neither renamed nor emptied.
	switch existing, err := os.Lstat(path); {
	case err != nil: // open creates it, or says why not
	case !existing.Mode().IsRegular():
		if f.count > 0 && (spec.countGiven || existing.IsDir()) {
			return nil, refusal("Unable to log to file %s with log file rotation: %[1]s is not a regular file", path)
		}
		f.count = 0
	case f.count == 0:
		flags = os.O_TRUNC
	default:
		f.next = f.firstToReplace()
		if err := f.archive(); err != nil {
			return nil, refusal("Could not archive log file '%s': %w", path, systemError(err))
		}
	}
	if f.isPipe() {
		return f, nil
	}
	if err := f.open(flags); err != nil {
		return nil, refusal("Error opening log file '%s': %w", path, systemError(err))
	}
	return f, nil
}

func (f *archivingFile) archiveName(n int) string {
	return fmt.Sprintf("%s.%0*d", f.path, len(strconv.Itoa(f.count-1)), n)
}

// firstToReplace returns the first unused archive number, or else the oldest.
func (f *archivingFile) firstToReplace() int {
	var oldest int
	var oldestTime time.Time
	for n := range f.count {
		archive, err := os.Lstat(f.archiveName(n))
		if err != nil {
			return n
		}
		if n == 0 || archive.ModTime().Before(oldestTime) {
			oldest, oldestTime = n, archive.ModTime()
		}
	}
	return oldest
}

func (f *archivingFile) archive() error {
	name := f.archiveName(f.next)
	f.next = (f.next + 1) % f.count
	return f.saveAs(name)
}

func (f *archivingFile) rotateIfFull(time.Time) error {
	if f.count == 0 || f.limit == 0 || f.written < f.limit {
		return nil
	}
	return errors.Join(f.archive(), f.open(0))
}

// A ringFile rotates as JDK 8 does: name.0, name.1 and so on take turns, and
// the live one ends in ".current".
type ringFile struct {
	liveFile
	base, header string
	count, index int // count is zero without rotation
	limit        config.Bytes
}

// openRing also returns the header, if it has yet to be written.
func openRing(opts Options, header string, now time.Time) (f *ringFile, unwritten string, err error) {
	base := expandName(opts.Xloggc, "pid", now)
	f = &ringFile{liveFile: liveFile{path: base}, base: base, header: header, limit: opts.GCLogFileSize}
	if opts.UseGCLogFileRotation && opts.NumberOfGCLogFiles > 0 && f.limit > 0 {
		f.count = opts.NumberOfGCLogFiles
	}
	if f.count == 0 && f.isPipe() {
		return f, header, nil
	}
	if err := f.begin(""); err != nil {
		text := fmt.Sprintf("Cannot open file %s due to %v", oneLine(f.path), systemError(err))
		return nil, "", errors.Join(message{text, err}, f.Close())
	}
	return f, "", nil
}

func (f *ringFile) savedName() string { return f.base + "." + strconv.Itoa(f.index) }

// begin starts the file whose turn it is, in place of what that turn left last
// time.
func (f *ringFile) begin(firstLine string) error {
	var stale error
	if f.count > 0 {
		f.path = f.savedName() + ".current"
		if err := os.Remove(f.savedName()); !errors.Is(err, fs.ErrNotExist) {
			stale = err
		}
	}
	if err := f.open(os.O_TRUNC); err != nil {
		return err
	}
	// A full disk is no reason to refuse to start. The first event's write
	// reports it.
	_, _ = io.WriteString(f, firstLine+f.header)
	return stale
}

func (f *ringFile) rotateIfFull(now time.Time) error {
	if f.count == 0 || f.written < f.limit {
		return nil
	}
	date := now.Format(time.DateTime)
	_, err := fmt.Fprintf(f, "%s GC log file has reached the maximum size. Saved as %s\n", date, oneLine(f.savedName()))
	if err := errors.Join(err, f.saveAs(f.savedName())); err != nil {
		return err
	}
	f.index = (f.index + 1) % f.count
	return f.begin(fmt.Sprintf("%s GC log file created %s\n", date, oneLine(f.savedName())))
}

// systemError keeps err, under the words of C's strerror.
func systemError(err error) error { return message{process.Reason(err), err} }
