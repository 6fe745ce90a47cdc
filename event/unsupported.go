//go:build !((linux && (amd64 || arm64 || loong64 || mips64le || ppc64le || riscv64)) || darwin || (windows && (amd64 || arm64)))

package event

// Every other package depends on this one, so the build stops here, with one error. A heap
// needs 64-bit addresses, little-endian words and a way to map memory.
var _ int = "Tenure supports only 64-bit little-endian Linux, macOS and Windows"
