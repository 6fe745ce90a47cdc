module github.com/tenure-gc/tenure

go 1.26.0

require (
	github.com/KimMachineGun/automemlimit v1.0.2 // indirect
	github.com/allegro/bigcache/v3 v3.1.0 // indirect
	github.com/golangci/plugin-module-register v0.1.2 // indirect
	github.com/pbnjay/memory v0.0.0-20210728143218-7b4eea64cf58 // indirect
	github.com/rogpeppe/go-internal v1.16.0 // indirect
	golang.org/x/mod v0.43.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.44.0 // indirect
	golang.org/x/tools v0.53.0 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)
