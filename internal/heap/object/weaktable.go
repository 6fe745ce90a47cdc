package object

import (
	"unsafe"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A WeakTable is a chained hash table of [WeakEntry] objects. The collection that finds
// a key dead takes its entry out, so the dead hold no memory until the table is next used.
type WeakTable struct {
	Header Header
	// Buckets is nil or an array of wide slots, a power of two long. While the table is
	// being resized, some of the entries are still in Old.
	Buckets, Old mem.Addr
	Length       uint32
	Serial       uint32 // counts the entries ever added
}

// A WeakEntry is an ephemeron whose Queue is the [WeakTable] that it is in. Its size
// before alignment tells it from a plain one.
type WeakEntry struct {
	Reference
	Chain mem.Addr // the next entry of its bucket
	// Code is a hash, and below it the table's Serial. Its top bits choose the bucket.
	Code uint64
}

// WeakEntrySize is the size of a [WeakEntry].
const WeakEntrySize = mem.Bytes(unsafe.Sizeof(WeakEntry{}))

// Buckets returns the slots of the array in a table's field, which may be nil.
func Buckets(field *mem.Addr) []mem.Addr {
	array := Read(field)
	if array == 0 {
		return nil
	}
	return unsafe.Slice(mem.At[mem.Addr](array+HeaderSize+8), *Length(array))
}

// BucketOf returns which of so many buckets has the entries with a code.
func BucketOf(code uint64, buckets int) int { return int(code >> 32 * uint64(buckets) >> 32) }

// Remove takes an entry out, if it is in. It stores references through write.
func (t *WeakTable) Remove(e *WeakEntry, write func(slot *mem.Addr, obj mem.Addr)) {
	for _, buckets := range [...][]mem.Addr{Buckets(&t.Buckets), Buckets(&t.Old)} {
		if buckets == nil {
			continue
		}
		link := &buckets[BucketOf(e.Code, len(buckets))]
		for *link != 0 && Read(link) != mem.AddrOf(e) {
			link = &mem.At[WeakEntry](Read(link)).Chain
		}
		if *link != 0 {
			write(link, Read(&e.Chain))
			t.Length--
		}
	}
	if t.Length == 0 && len(Buckets(&t.Buckets)) > FewestBuckets {
		write(&t.Buckets, 0)
	}
}

// FewestBuckets is the size of the smallest array of buckets, which an empty table keeps.
const FewestBuckets = 8
