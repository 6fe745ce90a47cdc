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
	v, err := Reserve(Request{Size: size, Align: HugePage()})
	if err != nil {
		return nil, err
	}
	t := &Template{Range: v.Start.Span(size), reservation: v}
	if t.file = shareableMemory(v.Range); t.file == nil {
		v.SetHugePages(v.Range, true)
		err = v.Commit(v.Range)
	}
	if err != nil {
		v.Free()
		return nil, err
	}
	return t, nil
}

// MapTemplate returns the first size bytes of a file, for reading, and takes the file
// over. Where files cannot be mapped, it fails with [errors.ErrUnsupported].
func MapTemplate(f *os.File, size Bytes) (*Template, error) {
	v, err := Reserve(Request{Size: size, Align: PageSize})
	if err != nil {
		return nil, err
	}
	if err := mapFile(f, v.Range, false); err != nil {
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
		return mapFile(t.file, r.Outward(PageSize), true)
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
