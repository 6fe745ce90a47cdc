package page

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/internal/report/parse"
)

// A Source is a file, or a stream, with a log or a part of one.
type Source struct {
	Name     string
	Open     func() (io.ReadCloser, error)
	Modified time.Time
	Once     bool  // it cannot be opened again, as a pipe cannot
	Size     int64 // or 0 if that is not known

	archive string // the name of the one that it is in
}

// maxLogs is how many logs one page can show.
const maxLogs = 26

// Read reads the logs in the sources, joining those that rotation has split. It
// copies the bytes that it reads to progress.
func Read(sources []Source, progress io.Writer) ([]*Log, error) {
	chains, err := chain(sources)
	if err != nil {
		return nil, err
	}
	var logs []*Log
	fruitful := map[string]bool{} // by archive
	for i, pieces := range chains {
		archive := pieces[0].archive
		// An archive's files are known to be logs only once they have been read.
		if count := len(logs) + len(chains) - i; count > maxLogs && !slices.ContainsFunc(chains[i:], isArchived) {
			return nil, fmt.Errorf("a page can show %d logs, and these files hold %d", maxLogs, count)
		}
		l, err := readChain(pieces, progress)
		switch {
		case archive != "" && errors.Is(err, errNoLines):
			continue
		case err != nil:
			return nil, err
		case len(logs) == maxLogs:
			return nil, fmt.Errorf("a page can show %d logs, and these files hold more", maxLogs)
		}
		logs, fruitful[archive] = append(logs, l), true
	}
	for _, s := range sources {
		if s.archive != "" && !fruitful[s.archive] {
			return nil, fmt.Errorf("%s: %w", s.archive, errNoLines)
		}
	}
	return logs, nil
}

func isArchived(pieces []Source) bool { return pieces[0].archive != "" }

func readChain(pieces []Source, progress io.Writer) (*Log, error) {
	l := newLog(pieces[0].Name)
	if len(pieces) > 1 {
		l.Name = stem(l.Name) + "*"
	}
	parser := parse.New(l.add)
	parser.OnSpan(l.addSpan)
	for _, piece := range pieces {
		l.Files = append(l.Files, piece.Name)
		if err := piece.read(progress, parser.Read); err != nil {
			return nil, err
		}
	}
	if l.Facts = parser.Close(); l.isEmpty() {
		if err := l.whyEmpty(); err != nil {
			return nil, fmt.Errorf("%s: %w", l.Name, err)
		}
	}
	l.Untimed = l.Untimed || l.Runs == 0 && !l.isEmpty()
	return l, nil
}

var errNoLines = errors.New("found no GC lines; write a log with -Xlog:gc*:gc.log, or in JDK 8 with -Xloggc:gc.log -XX:+PrintGCDetails")

// whyEmpty returns nil for the log of a run that never had to collect.
func (l *Log) whyEmpty() error {
	switch {
	case l.Damaged > 0 || l.CutOff:
		return errors.New("found GC lines, but all of them are damaged or cut off")
	case len(l.Collectors) == 0 && l.Flags == "":
		return errNoLines
	}
	return nil
}

func (s Source) read(progress io.Writer, use func(io.Reader) error) error {
	file, err := s.Open()
	if err != nil {
		return err
	}
	packed := bufio.NewReader(io.TeeReader(file, progress))
	var text io.Reader = packed
	switch magic, _ := packed.Peek(4); { // an error comes again with the first read
	case strings.HasSuffix(s.Name, ".gz") && s.archive == "", strings.HasPrefix(string(magic), "\x1f\x8b"):
		text, err = gzip.NewReader(packed)
	case string(magic) == "PK\x03\x04" && s.archive == "":
		err = errors.New("a zip archive must be a file whose name ends in .zip")
	}
	if err == nil {
		err = use(text)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	return nil
}

// stem returns name without what rotation adds, as in gc.log.3 or gc.log.3.current.
func stem(name string) string {
	name = strings.TrimSuffix(name, ".gz")
	numbered := strings.TrimSuffix(name, ".current")
	if base := strings.TrimRight(numbered, "0123456789"); base != numbered && strings.HasSuffix(base, ".") {
		return strings.TrimSuffix(base, ".")
	}
	return name
}

// chain divides the sources into logs, each with its pieces in order.
func chain(sources []Source) (chains [][]Source, err error) {
	var stems []string
	families := map[string][]Source{}
	for i, s := range sources {
		key := stem(s.Name)
		if s.Once {
			key = fmt.Sprint("\x00", i)
		}
		if families[key] == nil {
			stems = append(stems, key)
		}
		families[key] = append(families[key], s)
	}
	for _, key := range stems {
		if family := families[key]; len(family) == 1 {
			chains = append(chains, family)
		} else if more, err := chainFamily(family); err != nil {
			return nil, err
		} else {
			chains = append(chains, more...)
		}
	}
	return chains, nil
}

// A head is how a file begins.
type head struct {
	Source
	first    parse.Pause
	firstID  int64 // of a collection: a remark has the older number of its cycle
	hasPause bool
	starts   bool // a run
}

func (s Source) head() (head, error) {
	const enough = 4 << 20
	h, collected := head{Source: s}, false
	parser := parse.New(func(p parse.Pause) {
		if !h.hasPause {
			h.first, h.hasPause = p, true
		}
		if !collected {
			h.firstID, collected = p.ID, p.Kind <= parse.Full
		}
	})
	err := s.read(io.Discard, func(r io.Reader) error { return parser.Read(io.LimitReader(r, enough)) })
	facts := parser.Close()
	h.starts = !facts.Continues && (h.hasPause || len(facts.Collectors) > 0)
	return h, err
}

// chainFamily orders files that share a stem. Their numbers say nothing, as they go
// round in a ring, and a JVM that starts gives one to the log of the run before it.
func chainFamily(family []Source) (chains [][]Source, err error) {
	heads := make([]head, len(family))
	starts, dated := 0, true
	for i, s := range family {
		if heads[i], err = s.head(); err != nil {
			return nil, err
		}
		if heads[i].starts {
			starts++
		}
		dated = dated && (!heads[i].hasPause || !heads[i].first.Date.IsZero())
	}
	switch {
	case starts == len(heads): // whole logs, which keep the user's order
	case dated:
		slices.SortStableFunc(heads, byFirstPause(func(a, b parse.Pause) int {
			return a.Date.Add(a.Length).Compare(b.Date.Add(b.Length))
		}))
	case starts > 1: // the uptimes are of different runs
		slices.SortStableFunc(heads, func(a, b head) int { return a.Modified.Compare(b.Modified) })
	default:
		slices.SortStableFunc(heads, byFirstPause(func(a, b parse.Pause) int {
			if a.Uptime == parse.Unknown || b.Uptime == parse.Unknown {
				return 0
			}
			return cmp.Compare(a.Uptime+a.Length, b.Uptime+b.Length)
		}))
	}
	for i, h := range heads {
		if i == 0 || h.starts {
			chains = append(chains, nil)
		}
		chains[len(chains)-1] = append(chains[len(chains)-1], h.Source)
	}
	return chains, nil
}

// byFirstPause orders files by their first pauses, and failing that by their numbers.
// A file without a pause holds the header of a run, or its last lines.
func byFirstPause(compare func(a, b parse.Pause) int) func(a, b head) int {
	rank := func(h head) int {
		switch {
		case h.hasPause:
			return 0
		case h.starts:
			return -1
		}
		return 1
	}
	return func(a, b head) int {
		return cmp.Or(rank(a)-rank(b), compare(a.first, b.first), cmp.Compare(a.firstID, b.firstID), a.Modified.Compare(b.Modified))
	}
}
