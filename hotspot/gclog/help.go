package gclog

import (
	"fmt"
	"io"
	"strings"
)

const helpText = `-Xlog Usage: -Xlog[:[selections][:[output][:[decorators][:output-options]]]]
	A selection is tag1[+tag2...][*][=level], or all[=level]; commas separate selections.
	Without * it matches exactly those tags, and with it any tag set that has them.

Available log levels:
 %s

Available log decorators:
 %s
 'none' leaves them all out. The default is uptime,level,tags.

Available log tags:
 %s
 JDK 17's other tags are accepted, and select nothing.
 gc+alloc=trace logs every allocation, and is on only when a selection names alloc.

Available log outputs:
 stdout/stderr
 file=<filename>
  %%p in the name stands for the process id, and %%t for the time at the start.
  Output-options for a file:
   filesize=..  - Rotate at this size, with K, M or G (20M). 0 rotates only at the start.
   filecount=.. - Keep this many older files (5). 0 overwrites the file and never rotates.

Some examples:
 -Xlog:gc
	One line for each pause, on stdout.
 -Xlog:gc*,safepoint:file=gc.log:time,level,tags:filecount=3,filesize=10m
	Spaces, phases and safepoints too, with dates, in a rotating file.
 -Xlog:disable -Xlog:all=warning:stderr
	Warnings on stderr instead of stdout.
`

func writeHelp(w io.Writer) error {
	var decorators, tagSets []string
	for _, d := range allDecorators {
		decorators = append(decorators, fmt.Sprintf("%s (%s)", d.name, d.short))
	}
	for _, name := range tagSetNames {
		tagSets = append(tagSets, strings.ReplaceAll(name, ",", "+"))
	}
	_, err := fmt.Fprintf(w, helpText, strings.Join(levelNames, ", "), strings.Join(decorators, ", "), strings.Join(tagSets, ", "))
	return err
}
