package amd64

import (
	"encoding/hex"
	"strings"
	"testing"
)

func assemble(write func(*Assembler)) string {
	var a Assembler
	a.Reset()
	write(&a)
	a.End()
	a.Layout()
	return hex.EncodeToString(a.Append(nil, 0))
}

// The registers here are those whose encodings are exceptions. The bytes are from the processor's manual.
func TestEncodings(t *testing.T) {
	for want, write := range map[string]func(*Assembler){
		"488b0424":         func(a *Assembler) { a.Op(Load, 8, AX, At(SP, 0)) },
		"418b4500":         func(a *Assembler) { a.Op(Load, 4, AX, At(R13, 0)) },
		"4d8b4c2408":       func(a *Assembler) { a.Op(Load, 8, R9, At(R12, 8)) },
		"428b84a580000000": func(a *Assembler) { a.Op(Load, 4, AX, Indexed(BP, R12, 2, 128)) },
		"408837":           func(a *Assembler) { a.Op(Store, 1, SI, At(DI, 0)) },
		"400fbec6":         func(a *Assembler) { a.Op(LoadInt8, 4, AX, R(SI)) },
		"66c7003412":       func(a *Assembler) { a.Imm(Store, 2, At(AX, 0), 0x1234) },
		"f2440f58c1":       func(a *Assembler) { a.Op(FloatAdd.Of(8), 4, X0+8, R(X0+1)) },
		"48c7c1ffffffff":   func(a *Assembler) { a.Const(CX, -1) },
	} {
		if got := assemble(write); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestJumpsAreAsShortAsTheyCanBe(t *testing.T) {
	for distance, branch := range map[int]string{127: "747f", 128: "0f8480000000"} {
		got := assemble(func(a *Assembler) {
			near, far, detour := a.Label(), a.Label(), a.Label()
			a.Choose(NotEqual, near, detour)
			a.Bind(detour)
			a.Jump(far)
			a.Bind(near)
			for range distance {
				a.Push(AX)
			}
			a.Bind(far)
			a.Return()
		})
		if want := branch + strings.Repeat("50", distance) + "c3"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
