package gclog

// Verbose reports whether each collection is logged on stdout, as by -Xlog:gc.
func (l *Log) Verbose() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.unified.outputs[stdoutIndex].levels[gc] <= info
}

// SetVerbose turns on or off what [Log.Verbose] reports.
func (l *Log) SetVerbose(on bool) { l.setOnStdout(on, gc) }

func (l *Log) setOnStdout(on bool, sets ...tagSet) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, tags := range sets {
		if level := &l.unified.outputs[stdoutIndex].levels[tags]; on {
			*level = min(*level, info)
		} else {
			*level = max(*level, warning)
		}
	}
}
