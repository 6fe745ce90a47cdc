package launcher

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A shareMode is the value of -Xshare.
type shareMode int

const (
	shareAuto shareMode = iota
	shareOn
	shareOff
	shareDump
)

type shareOptions struct {
	mode   shareMode
	files  []string // of SharedArchiveFile
	atExit string   // ArchiveClassesAtExit
}

var shareModes = map[string]shareMode{
	"-Xshare:auto": shareAuto, "-Xshare:on": shareOn, "-Xshare:off": shareOff, "-Xshare:dump": shareDump,
	"-XX:+UseSharedSpaces": shareAuto, "-XX:+RequireSharedSpaces": shareOn, "-XX:-UseSharedSpaces": shareOff, "-XX:+DumpSharedSpaces": shareDump,
}

// modesUndone go back to -Xshare:auto from one mode.
var modesUndone = map[string]shareMode{"-XX:-RequireSharedSpaces": shareOn, "-XX:-DumpSharedSpaces": shareDump}

func isForSharing(arg string) bool {
	_, sets := shareModes[arg]
	_, undoes := modesUndone[arg]
	return sets || undoes || slices.ContainsFunc([]string{"-Xshare:", "-XX:SharedArchiveFile=", "-XX:ArchiveClassesAtExit="},
		func(prefix string) bool { return strings.HasPrefix(arg, prefix) })
}

func (o *shareOptions) set(arg string) error {
	mode, sets := shareModes[arg]
	undone, undoes := modesUndone[arg]
	switch name, value, _ := strings.Cut(arg, "="); {
	case name == "-XX:SharedArchiveFile":
		o.files = filepath.SplitList(value)
	case name == "-XX:ArchiveClassesAtExit":
		o.atExit = value
	case !sets && !undoes:
		return fmt.Errorf("Unrecognized option: %s", arg)
	case undoes && o.mode == undone:
		o.mode = shareAuto
	case undoes, o.mode == shareDump: // nothing else calls a dump off
	case arg == "-XX:+UseSharedSpaces" && o.mode == shareOn:
	default:
		o.mode = mode
	}
	return nil
}

func (o *shareOptions) check() error {
	switch {
	case o.mode == shareDump && o.atExit != "":
		return errors.New("-XX:ArchiveClassesAtExit cannot be used with -Xshare:dump")
	case o.mode == shareOff && o.atExit != "":
		return errors.New("-XX:ArchiveClassesAtExit cannot be used with -Xshare:off")
	case o.mode == shareDump && len(o.files) > 1:
		return errors.New("Cannot have more than 1 archive file specified in -XX:SharedArchiveFile during CDS dumping")
	case o.mode != shareOff && len(o.files) > 2:
		return errors.New("Cannot have more than 2 archive files specified in the -XX:SharedArchiveFile option")
	}
	return nil
}
