package tenure_test

import (
	"flag"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

var saveSample = flag.String("save-sample", "", "save an image of the sample to this `file`, to keep for a new version of the format")

// If this fails, users' files have stopped opening. Mend the code, and leave the file alone:
// the format, the containers' fields and their hashes are all stored data.
func TestVersion1OpensForEver(t *testing.T) {
	if *saveSample != "" {
		must(0, sampleImage(t, config.Config{}).Save(*saveSample))
	}
	image := must(tenure.OpenImage("testdata/v1.image"))
	defer func() { _ = image.Close() }()
	must(0, image.Verify())
	heaptest.Each(t, encodings(), func(t *testing.T, cfg config.Config) {
		bothWays(t, image, cfg, func(t *testing.T, m *tenure.Mutator, s tenure.Handle[sample]) {
			checkSample(t, m, s)
			change(t, m, s)
			m.Collect()
		})
	})
	if heaptest.CoreOf(heaptest.OpenImage(t, config.Config{}, image, greeting).Heap).Image.Root == 0 {
		t.Error("heaps now copy the image instead of mapping it")
	}
}
