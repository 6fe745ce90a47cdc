// Package process is what the commands and HotSpot's services ask of the process that they
// run in: its version, its memory, the wording of its errors, and pipes that may close.
package process
