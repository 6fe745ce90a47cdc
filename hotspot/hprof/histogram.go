package hprof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/inspect"
)

// A Histogram has a row for each class or layout with objects, the most bytes first.
type Histogram []Row

// A Row is the objects of one class or layout.
type Row struct {
	Name      string
	Module    string // of a Java class, such as java.base@17.0.15
	Instances int64
	Bytes     tenure.Bytes
}

// Count stops the world and counts the objects. It takes no memory from the heap, and is
// a safepoint.
func Count(m *tenure.Mutator, o Options) (h Histogram) {
	inspect.Stop(m, o.Live, event.HeapInspection, func(s *inspect.Snapshot) { h = CountSnapshot(s, o.Language) })
	return h
}

// CountSnapshot is [Count] for a heap that is stopped already.
func CountSnapshot(s *inspect.Snapshot, language inspect.Language) Histogram {
	h := count(inspect.Describe(s, language))
	slices.SortFunc(h, func(a, b Row) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name)) })
	return h
}

func count(model *inspect.Model) Histogram {
	layouts := newLayoutTable(model)
	shares := model.Objects(workerCount())
	tallies := make([]Histogram, len(shares))
	var counting sync.WaitGroup
	for i, objects := range shares {
		rows := make(Histogram, len(layouts.all), len(layouts.all)+2) // no two share a cache line
		tallies[i] = rows
		counting.Go(func() {
			for obj := range objects {
				at, instances := layouts.find(obj.Layout()), int64(1)
				if partOf := layouts.all[at].PartOf; partOf != nil {
					if whole, is := partOf(obj); is {
						at, instances = layouts.find(whole), 0
					}
				}
				rows[at].Instances += instances
				rows[at].Bytes += obj.Size()
			}
		})
	}
	counting.Wait()

	var h Histogram
	for at, l := range layouts.all {
		row := Row{Name: l.Name, Module: l.Module}
		for _, rows := range tallies {
			row.Instances, row.Bytes = row.Instances+rows[at].Instances, row.Bytes+rows[at].Bytes
		}
		if at != unlisted && row.Instances > 0 {
			h = append(h, row)
		}
	}
	return h
}

// String returns the table that HotSpot prints.
func (h Histogram) String() string {
	var text strings.Builder
	text.WriteString(" num     #instances         #bytes  class name (module)\n")
	text.WriteString("-------------------------------------------------------\n")
	var total Row
	for i, row := range h {
		fmt.Fprintf(&text, "%4d: %13d %14d  %s", i+1, row.Instances, row.Bytes, row.Name)
		if row.Module != "" {
			fmt.Fprintf(&text, " (%s)", row.Module)
		}
		text.WriteByte('\n')
		total.Instances, total.Bytes = total.Instances+row.Instances, total.Bytes+row.Bytes
	}
	fmt.Fprintf(&text, "Total %13d %14d\n", total.Instances, total.Bytes)
	return text.String()
}

// A layoutTable numbers a model's layouts densely, and finds them quicker than a map.
type layoutTable struct {
	all   []inspect.Layout
	index []int32 // by id
}

// unlisted is the place of an empty layout, which stands for those that the model lacks.
const unlisted = 0

func newLayoutTable(model *inspect.Model) *layoutTable {
	t := &layoutTable{all: make([]inspect.Layout, 1, 1+len(model.Layouts))}
	for id, l := range model.Layouts {
		t.index = append(t.index, make([]int32, max(0, int(id)+1-len(t.index)))...)
		t.index[id], t.all = int32(len(t.all)), append(t.all, l)
	}
	return t
}

func (t *layoutTable) find(id tenure.LayoutID) int {
	if int(id) >= len(t.index) {
		return unlisted
	}
	return int(t.index[id])
}
