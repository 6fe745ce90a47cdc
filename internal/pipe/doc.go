// Package pipe writes to a stdout or stderr whose reader may have gone.
package pipe
