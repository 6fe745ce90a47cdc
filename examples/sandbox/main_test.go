package main

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestHostOutlivesTheDemonstration(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		cfg.MaxHeap = 4 * config.MB
		for i, want := range []error{tenure.ErrOutOfMemory, errTooDeep, errTooSlow, tenure.ErrBudget, nil, nil} {
			l := limits{cfg, 40 * config.MB, time.Hour}
			if errors.Is(want, errTooSlow) {
				l.time = 10 * time.Millisecond
			}
			if _, err := run(demonstration[i][1], l); !errors.Is(err, want) {
				t.Errorf("%s ended with %v, want %v", demonstration[i][0], err, want)
			}
		}
	})
}

func TestTryDoesNotCatchTheDeadline(t *testing.T) {
	l := defaults
	l.time = 10 * time.Millisecond
	if _, err := run(`(while 1 (try (while 1) 0))`, l); !errors.Is(err, errTooSlow) {
		t.Errorf("the script ended with %v", err)
	}
}

func TestLanguage(t *testing.T) {
	scripts := map[string]string{
		``:                         "nothing",
		"\ufeff(+ 1\r\n\r\n2)\r\n": "3",
		`(set n 0) (while (< n 5) (set n (+ n 2))) n`:                         "6",
		`(set adder (fn (a) (fn (b) (join a b)))) ((adder "left ") "right")`:  `"left right"`,
		`(set a_name_too_long_to_pack (list 1 "b")) (push (list 1 2 3 4) "")`: "a list of 5",
		`(if (- 1 1) 1 (fn ()))`:                                              "a function",
		`(try (join 1 2) "no")`:                                               `"no"`,
		`(try "yes" "no")`:                                                    `"yes"`,
		`(+ 1 "a")`:                                                           "stopped: + needs two integers",
		`(+ 140737488355327 1)`:                                               "stopped: integer overflow",
		`140737488355328`:                                                     `stopped: strconv.ParseInt: parsing "140737488355328": value out of range`,
		`(push 1 2)`:                                                          "stopped: push needs a list",
		`(1)`:                                                                 "stopped: only a function can be called",
		`((fn (a b) a) 1)`:                                                    "stopped: a function of 2 arguments was given 1",
		`(if x 1 2)`:                                                          `stopped: "x" is not defined`,
		"\n(do))":                                                             "stopped: line 2: unmatched )",
		`(do`:                                                                 "stopped: line 1: unmatched (",
		`"open`:                                                               "stopped: line 1: literal not terminated",
		strings.Repeat("(do ", 2*maxDepth) + strings.Repeat(")", 2*maxDepth): "stopped: nested too deeply",
	}
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		cfg.MaxHeap, cfg.Checks.YoungEvery = heaptest.DefaultSize, 1
		for source, want := range scripts {
			var out strings.Builder
			if report(&out, "it", source, limits{cfg, config.GB, time.Hour}); out.String() != "it: "+want+"\n" {
				t.Errorf("%.60s\ngave %q, want %q", source, &out, want)
			}
		}
	})
}
