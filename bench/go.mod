module github.com/tenure-gc/tenure/bench

go 1.26.0

require github.com/tenure-gc/tenure v0.0.0

require github.com/allegro/bigcache v1.2.1

require (
	github.com/stretchr/testify v1.12.1 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace github.com/tenure-gc/tenure => ../
