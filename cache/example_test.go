package cache_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tenure-gc/tenure/cache"
)

type Record struct {
	Name    string
	Tags    []string
	Attrs   map[string]string
	Body    []byte
	Updated time.Time
}

func Example() {
	c, err := cache.New[uint64, *Record](cache.Config{MaxBytes: 192 << 20, TTL: time.Hour})
	if err != nil {
		log.Fatal(err)
	}
	err = c.Set(7, &Record{Name: "Ada", Tags: []string{"admin"}})
	record, ok := c.Get(7)
	fmt.Println(record.Name, record.Tags, ok, err, c.Close())
	// Output: Ada [admin] true <nil> <nil>
}
