//go:build !linux

package image

import "os"

func createDraft(path string) (f *os.File, giveName func() error, err error) {
	return createNamed(path)
}

func writeAll(f *os.File, data []byte) error {
	_, err := f.Write(data)
	return err
}
