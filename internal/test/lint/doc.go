// Package lint holds the tests of the project's own shape: which package may import
// which, and what must inline.
package lint
