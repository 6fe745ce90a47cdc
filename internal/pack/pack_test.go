package pack

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"reflect"
	"runtime"
	"testing"
	"time"
)

type sample struct {
	ID     uint16
	Name   string
	Next   *sample
	Scores []int32
	Best   *int32
	Attrs  map[string]bool
	When   time.Time
}

func newSample() *sample {
	s := &sample{ID: 7, Name: "ab", Scores: []int32{1, 2}, Attrs: map[string]bool{"k": true}, When: time.Unix(9, 1).In(time.FixedZone("X", 60))}
	s.Next, s.Best = s, &s.Scores[1]
	return s
}

// Images hold these bytes. If this fails, put the encoding back.
const stored = "0407000461620100050000000100000002000000020104010104026b01090000000000000001000000033c00000002580258"

const schema = "[{value ptr} {value.ID uint16} {value.Name string} {value.Next like value} {value.Scores slice} {value.Scores[] int32} " +
	"{value.Best ptr} {value.Best int32} {value.Attrs map} {value.Attrs[key] string} {value.Attrs[] bool} {value.When time.Time} " +
	"{value as a link number 0, shared true} {value.Scores as a link number 1, shared true} " +
	"{value.Best as a link number 2, shared true} {value.Attrs as a link number 3, shared true}]"

func TestEncodingNeverChanges(t *testing.T) {
	codec, err := For[*sample]()
	if err != nil {
		t.Fatal(err)
	}
	encoded := bytes.Join(codec.Encode(newSample()).Parts(), nil)
	if got := hex.EncodeToString(encoded); got != stored {
		t.Errorf("the bytes are %s", got)
	}
	if got := codec.Decode(encoded, false); !reflect.DeepEqual(got, newSample()) {
		t.Errorf("they read as %v", got)
	}
	if got := fmt.Sprint(codec.Schema()); got != schema {
		t.Errorf("the schema is %s", got)
	}
}

// Bad bytes may panic, but what they decode to must be safe to use.
func FuzzDecode(f *testing.F) {
	good, _ := hex.DecodeString(stored)
	for i := range good {
		for value := range byte(6) {
			damaged := bytes.Clone(good)
			damaged[i] = value
			f.Add(damaged)
		}
	}
	codec, _ := For[*sample]()
	f.Fuzz(func(t *testing.T, data []byte) {
		var got *sample
		func() {
			defer func() { _ = recover() }()
			got = codec.Decode(data, false)
		}()
		if got != nil && !reflect.DeepEqual(got, codec.Decode(bytes.Join(codec.Encode(got).Parts(), nil), false)) {
			t.Errorf("%x does not come back the same", data)
		}
		runtime.KeepAlive(got)
	})
}
