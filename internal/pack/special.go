package pack

import (
	"encoding/binary"
	"net/netip"
	"sync"
	"time"
	"unsafe"
)

// The kinds of time zone.
const (
	noZone = iota
	utcZone
	localZone
	fixedZone
	namedZone
)

// zones has the zones with rules that this process has met, by name. There are some hundreds
// in the world.
var zones sync.Map

// An instant is its seconds, its nanoseconds and its zone. The reading of the monotonic clock
// is left out, as it would be wrong in any other process.
func appendInstant(to []byte, at unsafe.Pointer) []byte {
	t := *(*time.Time)(at)
	to = binary.LittleEndian.AppendUint64(to, uint64(t.Unix()))
	to = binary.LittleEndian.AppendUint32(to, uint32(t.Nanosecond()))
	return appendZoneOf(to, t)
}

func (d *decoder) instant(at unsafe.Pointer) {
	seconds := int64(d.word())
	t := time.Unix(seconds, int64(binary.LittleEndian.Uint32(d.bytes(4))))
	*(*time.Time)(at) = t.In(d.zoneOf(t))
}

func appendZone(to []byte, at unsafe.Pointer) []byte {
	if location := *(**time.Location)(at); location != nil {
		return appendZoneOf(to, time.Unix(0, 0).In(location))
	}
	return append(to, noZone)
}

func (d *decoder) zone(at unsafe.Pointer) { *(**time.Location)(at) = d.zoneOf(time.Unix(0, 0)) }

func appendZoneOf(to []byte, t time.Time) []byte {
	location := t.Location()
	switch location {
	case time.UTC:
		return append(to, utcZone)
	case time.Local:
		return append(to, localZone)
	}
	kind, name := byte(fixedZone), location.String()
	if start, end := t.ZoneBounds(); !start.IsZero() || !end.IsZero() {
		kind = namedZone
		if _, known := zones.Load(name); !known {
			zones.Store(name, location)
		}
	}
	abbreviation, offset := t.Zone()
	to = binary.LittleEndian.AppendUint32(append(to, kind), uint32(offset))
	return appendText(appendText(to, name), abbreviation)
}

// zoneOf falls back on a fixed zone if the rules of a named one are unknown, or have changed.
func (d *decoder) zoneOf(t time.Time) *time.Location {
	kind := d.number()
	switch kind {
	case noZone:
		return nil
	case utcZone:
		return time.UTC
	case localZone:
		return time.Local
	}
	offset := int(int32(binary.LittleEndian.Uint32(d.bytes(4))))
	name := string(d.bytes(d.number() / 2))
	abbreviation := d.bytes(d.number() / 2)
	// A zone such as Etc/GMT+5 has no rules, but its name is more than its abbreviation.
	if kind == namedZone || name != string(abbreviation) {
		location := zoneNamed(name)
		if _, now := t.In(location).Zone(); now == offset && location != time.UTC {
			return location
		}
	}
	return time.FixedZone(string(abbreviation), offset)
}

// zoneNamed returns UTC for a zone that the system does not have.
func zoneNamed(name string) *time.Location {
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location)
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		location = time.UTC
	}
	zones.Store(name, location)
	return location
}

func appendAddress(to []byte, at unsafe.Pointer) []byte {
	var room [32]byte
	encoded, _ := (*netip.Addr)(at).AppendBinary(room[:0]) // which never fails
	return append(binary.AppendUvarint(to, uint64(len(encoded))), encoded...)
}

func (d *decoder) address(at unsafe.Pointer) {
	if (*netip.Addr)(at).UnmarshalBinary(d.bytes(d.number())) != nil {
		panic(errDamaged)
	}
}
