// Command tenants is a key-value server on loopback that gives each tenant a heap of
// its own. One that fills its heap is refused more, and the others do not notice.
// All start with the same keys, from an image whose pages they share until they change them.
//
// Usage:
//
//	tenants            runs a demonstration
//	tenants -port N    serves PUT, GET and DELETE on http://127.0.0.1:N/TENANT/KEY
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
)

// Whatever a client can make the server hold in Go's heap needs a limit too.
const (
	maxTenants = 10_000
	maxName    = 64
	maxValue   = 1 << 20
)

var (
	errNotFound = errors.New("no such tenant or key")
	errCrowded  = errors.New("too many tenants")
)

type store = container.StringMap[tenure.Field[container.String]]

type tenant struct {
	heap   *tenure.Heap
	mu     sync.RWMutex
	values tenure.Global[store]
}

// newPrelude returns an image of what every tenant starts with. A server that is to restart
// quickly would save it once, and open it from then on.
func newPrelude() (prelude *tenure.Image, err error) {
	heap, err := tenure.New(tenure.Config{})
	if err != nil {
		return nil, err
	}
	err = heap.Do(func(m *tenure.Mutator) error {
		values := tenure.Keep(m, container.NewStringMap[tenure.Field[container.String]](m))
		square := tenure.Keep[container.String](m, nil)
		for n := range 4000 {
			square.Set(container.NewString(m, strconv.Itoa(n*n)))
			values.Get().Put(m, "square"+strconv.Itoa(n)).Set(m, square.Get())
		}
		prelude, err = tenure.Capture(m, values.Get())
		return err
	})
	return prelude, errors.Join(err, heap.Close())
}

func newTenant(prelude *tenure.Image, cfg tenure.Config) (*tenant, error) {
	heap, err := prelude.NewHeap(cfg)
	if err != nil {
		return nil, err
	}
	t := &tenant{heap: heap}
	if err := heap.Do(func(m *tenure.Mutator) error {
		values, err := tenure.ImageRoot[store](m)
		t.values = tenure.NewGlobal(m, values)
		return err
	}); err != nil {
		return nil, errors.Join(err, heap.Close())
	}
	return t, nil
}

func (t *tenant) put(m *tenure.Mutator, key string, body []byte) {
	value := tenure.Keep(m, container.NewString(m, body))
	m.Lock(&t.mu)
	defer t.mu.Unlock() // Put unwinds if the heap is full
	t.values.Get(m).Put(m, key).Set(m, value.Get())
}

func (t *tenant) get(m *tenure.Mutator, key string) *container.String {
	m.RLock(&t.mu)
	defer t.mu.RUnlock()
	if value := t.values.Get(m).Get(m, key); value != nil {
		return value.Get(m)
	}
	return nil
}

func (t *tenant) remove(m *tenure.Mutator, key string) bool {
	m.Lock(&t.mu)
	defer t.mu.Unlock()
	return t.values.Get(m).Delete(m, key)
}

type server struct {
	config  tenure.Config
	prelude *tenure.Image
	mu      sync.Mutex
	tenants map[string]*tenant
}

func newServer(cfg tenure.Config) (*server, error) {
	prelude, err := newPrelude()
	return &server{config: cfg, prelude: prelude, tenants: map[string]*tenant{}}, err
}

func (s *server) tenant(name string, create bool) (t *tenant, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch t = s.tenants[name]; {
	case t != nil:
		return t, nil
	case !create || len(name) > maxName:
		return nil, errNotFound
	case len(s.tenants) == maxTenants:
		return nil, errCrowded
	}
	if t, err = newTenant(s.prelude, s.config); err == nil {
		s.tenants[name] = t
	}
	return t, err
}

func (s *server) close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tenants {
		err = errors.Join(err, t.heap.Close())
	}
	return errors.Join(err, s.prelude.Close())
}

func (s *server) serve(w http.ResponseWriter, r *http.Request) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxValue)) // before Do, since it blocks
	if err != nil {
		return err
	}
	t, err := s.tenant(r.PathValue("tenant"), r.Method == http.MethodPut)
	if err != nil {
		return err
	}
	key := r.PathValue("key")
	w.Header().Set("Content-Type", "application/octet-stream")
	return t.heap.DoContext(r.Context(), func(m *tenure.Mutator) error {
		switch r.Method {
		case http.MethodPut:
			t.put(m, key, body)
			return nil
		case http.MethodDelete:
			if t.remove(m, key) {
				return nil
			}
		default:
			if value := t.get(m, key); value != nil {
				_, err := value.WriteTo(m, w) // a slow client holds up no collection
				return err
			}
		}
		return errNotFound
	})
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, method := range []string{http.MethodPut, http.MethodGet, http.MethodDelete} {
		mux.HandleFunc(method+" /{tenant}/{key}", func(w http.ResponseWriter, r *http.Request) {
			if err := s.serve(w, r); err != nil {
				http.Error(w, err.Error(), status(err))
			}
		})
	}
	return mux
}

func status(err error) int {
	switch {
	case errors.Is(err, errNotFound):
		return http.StatusNotFound
	case errors.Is(err, tenure.ErrOutOfMemory), errors.Is(err, errCrowded):
		return http.StatusInsufficientStorage
	case errors.As(err, new(*http.MaxBytesError)):
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusInternalServerError
}

func main() {
	port := flag.Int("port", 0, "serve on this port of 127.0.0.1, instead of running the demonstration")
	flag.Parse()
	log.SetFlags(0)
	if err := run(os.Stdout, *port, tenure.Config{MaxHeap: 16 * config.MB}); err != nil {
		log.Fatal("tenants: ", err)
	}
}

func run(out io.Writer, port int, cfg tenure.Config) error {
	s, err := newServer(cfg)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return errors.Join(err, s.close())
	}
	web := &http.Server{Handler: s.handler(), ReadTimeout: time.Minute, WriteTimeout: time.Minute}
	url := "http://" + listener.Addr().String()
	fmt.Fprintf(out, "serving on %s, with %d MB for each tenant\n", url, cfg.MaxHeap/config.MB)
	if port != 0 {
		return errors.Join(web.Serve(listener), s.close())
	}
	go web.Serve(listener) //nolint:errcheck // it ends at Close, and the requests report anything else
	return errors.Join(demonstrate(out, url), web.Close(), s.close())
}

func demonstrate(out io.Writer, url string) error {
	show := func(method, path string, body []byte) error {
		status, reply, err := request(method, url+path, body)
		if err == nil {
			fmt.Fprintf(out, "%s %s: %d %q\n", method, path, status, bytes.TrimSpace(reply))
		}
		return err
	}
	if err := show(http.MethodPut, "/modest/motto", []byte("less is more")); err != nil {
		return err
	}
	large, stored := make([]byte, maxValue/4), 0
	for ; ; stored++ {
		status, _, err := request(http.MethodPut, fmt.Sprint(url, "/greedy/", stored), large)
		if err != nil {
			return err
		}
		if status != http.StatusOK {
			break
		}
	}
	fmt.Fprintf(out, "greedy stored %d values of %d KB\n", stored, len(large)/1024)
	return errors.Join(
		show(http.MethodPut, "/greedy/more", large),
		show(http.MethodPut, "/modest/large", large),
		show(http.MethodGet, "/modest/motto", nil),
		show(http.MethodGet, "/modest/square12", nil),
		show(http.MethodDelete, "/greedy/0", nil),
		show(http.MethodPut, "/greedy/more", large),
	)
}

func request(method, url string, body []byte) (status int, reply []byte, err error) {
	r, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return 0, nil, err
	}
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, errors.Join(err, response.Body.Close())
}
