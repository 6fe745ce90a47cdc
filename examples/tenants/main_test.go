package main

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestDemonstration(t *testing.T) {
	const want = `PUT /greedy/more: 507 "Java heap space"
PUT /modest/large: 200 ""
GET /modest/motto: 200 "less is more"
GET /modest/square12: 200 "144"
DELETE /greedy/0: 200 ""
PUT /greedy/more: 200 ""
`
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		cfg.MaxHeap = heaptest.DefaultSize
		var out strings.Builder
		if err := run(&out, 0, cfg); err != nil || !strings.HasSuffix(out.String(), want) {
			t.Errorf("%v:\n%s", err, &out)
		}
	})
}

func TestRequests(t *testing.T) {
	s, err := newServer(config.Config{MaxHeap: heaptest.DefaultSize, Checks: config.Checks{YoungEvery: 1}})
	if err != nil {
		t.Fatal(err)
	}
	long := strings.Repeat("0123456", 20_000)
	for _, step := range []struct {
		method, path, body string
		status             int
		reply              string
	}{
		{"GET", "/a/k", "", 404, "no such tenant or key\n"},
		{"PUT", "/a/k", "first", 200, ""},
		{"PUT", "/a/k", long, 200, ""},
		{"PUT", "/b/other", "<p>", 200, ""},
		{"PUT", "/a/square3", "ten", 200, ""},
		{"GET", "/a/square3", "", 200, "ten"},
		{"GET", "/b/square3", "", 200, "9"},
		{"GET", "/b/k", "", 404, "no such tenant or key\n"},
		{"PUT", "/a/k", strings.Repeat("x", maxValue+1), 413, "http: request body too large\n"},
		{"GET", "/a/k", "", 200, long},
		{"DELETE", "/a/k", "", 200, ""},
		{"DELETE", "/a/k", "", 404, "no such tenant or key\n"},
		{"POST", "/a/k", "", 405, "Method Not Allowed\n"},
	} {
		w := httptest.NewRecorder()
		s.handler().ServeHTTP(w, httptest.NewRequest(step.method, step.path, strings.NewReader(step.body)))
		if w.Code != step.status || w.Body.String() != step.reply {
			t.Errorf("%s %s gave %d %.40q, want %d %.40q", step.method, step.path, w.Code, w.Body, step.status, step.reply)
		}
	}
	if err := s.close(); err != nil {
		t.Error(err)
	}
}
