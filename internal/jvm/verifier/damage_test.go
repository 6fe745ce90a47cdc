package verifier_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/verifier"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

var mutants = flag.Int("mutants", 6000, "damaged class files to judge")

// accept is all that stands between a class file and the interpreter.
func accept(t testing.TB, l *verifier.Library, file []byte) error {
	class, err := classfile.Parse(file, "", classfile.Versions{Newest: classfile.Java17})
	if err == nil {
		err = verifier.Verify(class, l)
	}
	for i := 0; err == nil && i < len(class.Methods); i++ {
		if m := &class.Methods[i]; class.Code(m) != nil {
			prepare(t, class, m)
		}
	}
	return err
}

// prepare does what the VM will do with a method, trusting that it is well typed.
func prepare(t testing.TB, class *classfile.Class, m *classfile.Member) {
	types, err := verifier.Analyze(class, m)
	if err != nil {
		t.Fatalf("verified code has no reference map: %v", err)
	}
	_, err = code.Translate(code.Source{Class: class, Flags: m.Flags, Code: class.Code(m), Depth: func(at int) (int, bool) {
		return len(types.Frame(at)) - types.MaxLocals, types.Frame(at) != nil
	}})
	if err != nil {
		t.Logf("refused late: %v", err) // a frame may be too large for the interpreter
	}
}

func damage(r *rand.Rand, file []byte) []byte {
	file = slices.Clone(file)
	at := r.IntN(len(file))
	if r.IntN(3) > 0 { // the methods come after the constants
		at = len(file) - 1 - r.IntN(len(file)/2)
	}
	file[at] = [...]byte{byte(r.Uint32()), file[at] + 1, file[at] - 1, file[at] ^ 1<<r.IntN(8)}[r.IntN(4)]
	return file
}

func TestJudgesDamageAsHotSpotDoes(t *testing.T) {
	java, dir, l := jdktest.Need(t, 17), t.TempDir(), verifier.OpenLibrary(t)
	javac := exec.Command(java.Tool("javac"), "-J-XX:TieredStopAtLevel=1", "-d", dir, "testdata/Subject.java", "testdata/Judge.java")
	if out, err := javac.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	subject, err := os.ReadFile(filepath.Join(dir, "Subject.class"))
	if err != nil {
		t.Fatal(err)
	}
	r, files := rand.New(rand.NewPCG(3, 4)), [][]byte{subject}
	for range *mutants {
		files = append(files, damage(r, subject))
	}
	var input []byte
	for _, file := range files {
		input = append(binary.BigEndian.AppendUint32(input, uint32(len(file))), file...)
	}
	judge := exec.Command(java.Tool("java"), "-XX:TieredStopAtLevel=1", "-cp", dir, "Judge")
	judge.Stdin = bytes.NewReader(append(input, 0xff, 0xff, 0xff, 0xff))
	output, err := judge.Output()
	if err != nil {
		t.Fatal(err)
	}
	verdicts, seen := strings.Split(string(output), "\n"), map[string]int{}
	for i, file := range files {
		verdict, _, _ := strings.Cut(verdicts[i], " ")
		seen[verdict]++
		err := accept(t, l, file)
		// Other errors come from loading supertypes, which is not this package's job.
		refused := verdict == "ClassFormatError" || verdict == "VerifyError" || verdict == "UnsupportedClassVersionError"
		if verdict == "ok" && errors.As(err, new(*classfile.Error)) || refused && err == nil {
			t.Errorf("file %d: got %v; HotSpot says %s", i, err, verdicts[i])
		}
	}
	if min(seen["ok"], seen["ClassFormatError"], seen["VerifyError"]) < *mutants/20 {
		t.Errorf("the damage is lopsided: %v", seen)
	}
}

// FuzzClassFile holds that no input makes the parser, the verifier or the
// translator panic.
func FuzzClassFile(f *testing.F) {
	l := verifier.OpenLibrary(f)
	for _, name := range []string{"java/util/Stack", "java/util/function/Function", "java/lang/Thread$State", "java/io/Reader$1"} {
		file, err := l.Bytes(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(file)
		old := slices.Clone(file)
		binary.BigEndian.PutUint16(old[6:], classfile.Java5)
		f.Add(old)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if accept(t, l, file) != nil {
			return
		}
		// Whatever was accepted must be safe to decode later.
		c, _ := classfile.Parse(file, "", classfile.Versions{Newest: classfile.Java17})
		c.InnerClasses()
		c.RecordComponents()
		c.EnclosingMethod()
		c.SourceFile()
		c.Signature(c.Attributes)
		for i := range c.Methods {
			m := &c.Methods[i]
			c.Exceptions(m)
			c.Parameters(m)
			c.Annotated(m.Attributes, "Ljava/lang/Deprecated;")
			if body := c.Code(m); body != nil {
				c.Line(body, len(body.Bytes)-1)
			}
		}
	})
}
