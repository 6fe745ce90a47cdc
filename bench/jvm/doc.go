// Package jvm has the benchmarks of tenure java, which print the tables of docs/java.md.
//
//	go test ./bench/jvm -run '^$' -bench Speed
//	go test ./bench/jvm -run '^$' -bench Scaling
package jvm
