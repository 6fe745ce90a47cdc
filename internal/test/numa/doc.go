// Package numa tests where a heap's pages really lie. Most of it needs two NUMA nodes, which
// .ci/numa gets from QEMU by booting the test as the machine's first process.
package numa
