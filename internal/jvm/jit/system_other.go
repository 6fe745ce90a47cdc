//go:build !(linux && amd64)

package jit

import "errors"

func enter(*Context) { panic(errNoCompiler) }

var errNoCompiler = errors.New("there is a compiler only for linux/amd64")

type executable struct {
	start uintptr
	index []uintptr
}

func mapExecutable(int) (executable, error) { return executable{}, errNoCompiler }

func (*executable) write(int, []byte) error { return errNoCompiler }

func busAction(*signalAction) (signalAction, error) { return signalAction{}, errNoCompiler }
