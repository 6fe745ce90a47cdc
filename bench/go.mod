module github.com/tenure-gc/tenure/bench

go 1.26.0

require github.com/tenure-gc/tenure v0.0.0

require (
	github.com/coocood/freecache v1.2.7
	github.com/maypok86/otter/v2 v2.4.0
	github.com/tidwall/btree v1.8.2
)

require (
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace github.com/tenure-gc/tenure => ../
