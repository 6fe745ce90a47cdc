// Package javatest runs Java programs on the launcher and on HotSpot, and
// compares what they do. It has only tests.
package javatest
