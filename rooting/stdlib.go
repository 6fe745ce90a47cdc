package rooting

import (
	"go/types"
	"regexp"
	"strings"
)

// The standard library is known by name. Inferring this from its code would make
// fmt.Sprint wait, since it takes a pool's lock somewhere.

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile("^(?:" + strings.Join(patterns, "|") + ")$")
}

var (
	mutexNames = anyOf(`sync\.(RW)?Mutex`)
	lockNames  = anyOf(`sync\.(Mutex|RWMutex|Locker)\.R?Lock`)

	waitNames = anyOf(
		`time\.Sleep`,
		`sync\.(WaitGroup|Cond)\.Wait`,
		`golang\.org/x/sync/(errgroup\.Group\.Wait|semaphore\.Weighted\.Acquire|singleflight\.Group\.Do)`,
		`fmt\.(Print|Scan)(f|ln)?`,
		`log\.(Logger\.)?(Print(f|ln)?|Output)`,
		`log/slog\.(Logger\.)?((Debug|Info|Warn|Error)(Context)?|Log|LogAttrs)`,
		`os\.(Root\.)?(Open|OpenFile|Create|CreateTemp|ReadFile|WriteFile|ReadDir|Mkdir\w*|Remove|RemoveAll|Rename|L?[Ss]tat)`,
		`os\.File\.(Read\w*|Write\w*|Sync|Close|Stat|Truncate)`,
		`os\.Process\.Wait`,
		`os/exec\.Cmd\.(Run|Start|Wait|Output|CombinedOutput)`,
		`path/filepath\.(Walk|WalkDir|Glob)`,
		`io\.Pipe(Reader\.Read|Writer\.Write)`,
		`net\.(\w+\.)?(Dial\w*|Listen\w*|Lookup\w*|Accept\w*|Read\w*|Write\w*)`,
		`crypto/tls\.(Dial\w*|Conn\.(Read|Write|Handshake\w*))`,
		`net/http\.((Client\.)?(Do|Get|Head|Post|PostForm)|(Server\.)?(ListenAndServe\w*|Serve|ServeTLS|Shutdown))`,
		`net/http\.(Error|ServeFile|ServeContent|ResponseWriter\.Write|Flusher\.Flush)`,
		`database/sql\.(DB|Conn|Tx|Stmt|Rows)\.(Exec\w*|Query\w*|Ping\w*|Prepare\w*|Begin\w*|Commit|Rollback|Next)`,
		`syscall\.(Read|Write|Pread|Pwrite|Fsync)`,
	)

	// These wait if the stream that is their receiver or first argument does.
	streamNames = anyOf(
		`fmt\.F(print|scan)(f|ln)?`,
		`io\.(Copy\w*|ReadAll|ReadFull|ReadAtLeast|WriteString)`,
		`io\.\w+\.(Read|Write)\w*`,
		`bufio\.(Reader\.(Read\w*|Peek|WriteTo)|Writer\.(Write\w*|Flush|ReadFrom)|Scanner\.Scan)`,
		`encoding/(json|gob|xml)\.(Encoder\.Encode|Decoder\.Decode)`,
		`encoding/binary\.(Read|Write)`,
	)

	// These make a stream that waits if their first argument does.
	wrapperNames = anyOf(`bufio\.New\w+`, `encoding/\w+\.New(En|De)coder`, `io\.LimitReader`)

	waitingStreams = anyOf(`\*os\.File`, `\*?net\.\w*Conn`, `\*crypto/tls\.Conn`, `net/http\.ResponseWriter`, `\*?io\.\w+`, `\*bufio\.\w+`, `\*encoding/\w+\.(En|De)coder`)

	// These run a function on another goroutine.
	spawnNames = anyOf(`.*\.(Go|TryGo|AfterFunc|AddCleanup)`)

	// These keep a function to run it later.
	laterNames = anyOf(spawnNames.String(), `.*\.(Cleanup|SetFinalizer|HandleFunc|Once(Func|Value|Values))`)

	// These keep their arguments in Go memory.
	storeNames = anyOf(
		`sync\.(Map\.(Store|LoadOrStore|Swap)|Pool\.Put)`,
		`sync/atomic\.(Pointer|Value)\.(Store|Swap|CompareAndSwap)`,
		`container/list\.List\.(Push(Front|Back)|Insert\w+)`,
		`context\.WithValue`,
	)

	// These return a copy of their first argument.
	copyNames = anyOf(`slices\.(Clone|Repeat)`)

	// These return part of their first argument, or something that holds it.
	aliasNames = anyOf(
		`bytes\.(Trim\w*|Cut\w*|Split\w*|Fields\w*|Lines|NewReader|NewBuffer)`,
		`slices\.(Clip|Compact\w*|Delete\w*|Values|All|Backward|Chunk)`,
	)
)

// foreignSummary describes a function that knows nothing of Tenure. It is taken
// to call the functions that it is given, and to keep nothing.
func foreignSummary(fn *types.Func) *summary {
	name, s := fullName(fn), newSummary(fn.Signature())
	s.foreign = true
	later, stores := laterNames.MatchString(name), storeNames.MatchString(name)
	for i, v := range paramsOf(fn.Signature()) {
		switch {
		case isFunc(v.Type()) && !later:
			s.Params[i] = param{Called: true, Repeats: true}
		case v != fn.Signature().Recv():
			s.Params[i].Escapes = stores || isFunc(v.Type())
		}
	}
	for i := range s.Results {
		r, t := &s.Results[i], fn.Signature().Results().At(i).Type()
		if _, basic := t.(*types.Basic); !basic && aliasNames.MatchString(name) {
			r.From = only(0)
		} else if isGeneric(t) && fn.Signature().Recv() == nil {
			r.From, r.Guessed = only(len(s.Params))-1, true
		}
	}
	if waitNames.MatchString(name) || lockNames.MatchString(name) {
		s.Waits = shortName(fn)
	}
	return s
}
