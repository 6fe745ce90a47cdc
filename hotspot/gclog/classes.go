package gclog

import "time"

// LogsClasses reports whether the loading of classes is logged on stdout, as by -verbose:class,
// and whether that or their unloading is logged anywhere.
func (l *Log) LogsClasses() (onStdout, anywhere bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	u := &l.unified
	return u.outputs[stdoutIndex].levels[classLoad] <= info, u.enabled(info, classLoad) || u.enabled(info, classUnload)
}

// SetVerboseClasses turns on or off what -verbose:class asks for.
func (l *Log) SetVerboseClasses(on bool) { l.setOnStdout(on, classLoad, classUnload) }

// Class logs that a language's runtime has loaded a class from a source, or has unloaded it if
// that is empty.
func (l *Log) Class(name, source string) {
	if source == "" {
		l.note(info, classUnload, "unloading class "+name)
	} else {
		l.note(info, classLoad, name+" source: "+source)
	}
}

// Sharing logs what a language's runtime does with its shared archive.
func (l *Log) Sharing(warns bool, message string) {
	if warns {
		l.note(warning, cds, message)
	} else {
		l.note(info, cds, message)
	}
}

func (l *Log) note(at level, set tagSet, message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sinks == nil {
		return
	}
	u := &l.unified
	u.now, u.prefix = time.Now(), ""
	u.printf(at, set, "%s", message)
	l.flush(u.now)
}
