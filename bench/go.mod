module github.com/tenure-gc/tenure/bench

go 1.26.0

require github.com/tenure-gc/tenure v0.0.0

require github.com/allegro/bigcache v1.2.1

require (
	github.com/KimMachineGun/automemlimit v1.0.2 // indirect
	github.com/pbnjay/memory v0.0.0-20210728143218-7b4eea64cf58 // indirect
	github.com/stretchr/testify v1.12.1 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace github.com/tenure-gc/tenure => ../
