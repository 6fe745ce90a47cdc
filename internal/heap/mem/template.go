package mem

import "os"

// A Template is memory that is filled once, and then copied into any number of
// reservations. Where the system allows, the copies share its pages until they write to them.
type Template struct {
	Range
	reservation *Reservation
	file        *os.File // that backs the memory, or nil if copies must be made at once
}

// NewTemplate returns size zeroed bytes.
func NewTemplate(size Bytes) (*Template, error) {
	if t := NewResizableTemplate(size); t != nil {
		return t, nil
	}
	v, err := Reserve(Request{Size: size, Align: HugePage()})
	if err != nil {
		return nil, err
	}
	v.SetHugePages(v.Range, true)
	if err := v.Commit(v.Range); err != nil {
		v.Free()
		return nil, err
	}
	return &Template{Range: v.Start.Span(size), reservation: v}, nil
}

// NewResizableTemplate is [NewTemplate], or nil where memory cannot be shared.
func NewResizableTemplate(size Bytes) *Template {
	f := memoryFile()
	if f == nil {
		return nil
	}
	t, _ := templateIn(f, size) // memory of another kind may still be had
	return t
}

// Resized returns a template of another size in place of t, with the same pages.
func (t *Template) Resized(size Bytes) (*Template, error) {
	t.reservation.Free()
	return templateIn(t.file, size)
}

// templateIn takes the file over, even if it fails.
func templateIn(f *os.File, size Bytes) (t *Template, err error) {
	if err = f.Truncate(int64(size)); err == nil {
		t, err = mapTemplate(f, size, writable)
	}
	if err != nil {
		_ = f.Close() // it is only memory
	}
	return t, err
}

// The ways in which a file is mapped.
type sharing int

const (
	readOnly sharing = iota
	writable
	copyOnWrite
)

// MapTemplate returns the first size bytes of a file, for reading, and takes the file
// over. Where files cannot be mapped, it fails with [errors.ErrUnsupported].
func MapTemplate(f *os.File, size Bytes) (*Template, error) { return mapTemplate(f, size, readOnly) }

func mapTemplate(f *os.File, size Bytes, how sharing) (*Template, error) {
	v, err := Reserve(Request{Size: size, Align: HugePage()})
	if err != nil {
		return nil, err
	}
	if err := mapFile(f, v.Range, how); err != nil {
		v.Free()
		return nil, err
	}
	return &Template{Range: v.Start.Span(size), reservation: v, file: f}, nil
}

// Prepare says that r, a part of a new template, is about to be filled. Others may be
// using it.
func (t *Template) Prepare(r Range) {
	if t.file != nil {
		gatherHuge(t.file, t.Start, r.Outward(TouchStep).Clip(t.Range).Inward(HugePage()))
	}
}

// CopyTo makes r, which starts a page of v, a copy of the template's first bytes. The copy
// outlives the template.
func (t *Template) CopyTo(v *Reservation, r Range) error {
	if t.file != nil {
		return mapFile(t.file, r.Outward(PageSize), copyOnWrite)
	}
	err := v.Commit(r)
	if err == nil {
		Move(r.Start, t.Start, r.Size())
	}
	return err
}

// Free gives the memory back, once no copy shares it.
func (t *Template) Free() {
	t.reservation.Free()
	if t.file != nil {
		_ = t.file.Close() // nothing is waiting to be written
	}
}
