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
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sinks == nil {
		return
	}
	u := &l.unified
	u.now, u.prefix = time.Now(), ""
	if source == "" {
		u.printf(info, classUnload, "unloading class %s", name)
	} else {
		u.printf(info, classLoad, "%s source: %s", name, source)
	}
	l.flush(u.now)
}
