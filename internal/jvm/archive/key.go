package archive

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"io"
	"os"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/jvm/jimage"
	"github.com/tenure-gc/tenure/internal/process"
)

// A Key is what an archive depends on. One with another key is stale.
type Key struct{ Build, JDK, Encoding string }

// KeyFor returns the key of this program, with the JDK at home and a heap of a resolved Config.
func KeyFor(home string, memory config.Memory) (Key, error) {
	build, err := buildOfProgram()
	if err != nil {
		return Key{}, fmt.Errorf("Unable to identify this build of Tenure: %s.", process.Reason(err))
	}
	library, err := os.Stat(jimage.Path(home))
	if err != nil {
		return Key{}, fmt.Errorf("Unable to identify the JDK: %s.", process.Reason(err))
	}
	width := "compressed"
	if memory.WideReferences {
		width = "wide"
	}
	return Key{
		Build:    build,
		JDK:      fmt.Sprintf("%s, with %d bytes of modules from time %d", home, library.Size(), library.ModTime().Unix()), // the layers of a container keep only seconds
		Encoding: fmt.Sprintf("%s references and an alignment of %d", width, memory.Alignment),
	}, nil
}

// buildOfProgram is the same for every copy of a program that has Go's build ID, which is a hash
// of its contents and lies in its first page.
func buildOfProgram() (string, error) {
	program, err := os.Open("/proc/self/exe") // even if the file has been replaced since
	if err != nil {
		return "", err
	}
	defer program.Close() //nolint:errcheck // nothing was written
	page := make([]byte, 4096)
	if _, err := io.ReadFull(program, page); err != nil {
		return "", err
	}
	const noteOfBuildID = "\x04\x00\x00\x00Go\x00\x00"
	if _, id, found := bytes.Cut(page, []byte(noteOfBuildID)); found && bytes.Count(id[:min(len(id), 83)], []byte("/")) == 3 {
		return digest(page), nil
	}
	info, err := program.Stat()
	if err != nil {
		return "", err
	}
	return digest(fmt.Append(page, info.Size(), info.ModTime().Unix())), nil
}

func digest(data []byte) string {
	hash := fnv.New64a()
	hash.Write(data)
	return fmt.Sprintf("%016x", hash.Sum64())
}

func (k *Key) code(c *coder) {
	c.text(&k.Build)
	c.text(&k.JDK)
	c.text(&k.Encoding)
}

func (k Key) mismatch(want Key) error {
	switch {
	case k.Build != want.Build:
		return fmt.Errorf("The shared archive file was created by another build of Tenure (%s, and this is %s).", k.Build, want.Build)
	case k.JDK != want.JDK:
		return fmt.Errorf("The shared archive file was created for another JDK (%s; and this is %s).", k.JDK, want.JDK)
	case k.Encoding != want.Encoding:
		return fmt.Errorf("The shared archive file was created for %s, but this heap has %s.", k.Encoding, want.Encoding)
	}
	return nil
}
