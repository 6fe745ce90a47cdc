// Package javatest runs Java programs on the launcher and on HotSpot, and
// compares what they do. It exports what the benchmarks share with its tests.
package javatest
