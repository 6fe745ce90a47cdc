package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
)

// results holds the rounds of every trial.
type results struct {
	samples  map[trial][]sample
	failures map[trial]error // such a trial has no samples
}

// schedule groups the trials of the contests by job, each trial once, so that
// those which are compared run close together.
func schedule(contests []contest) (groups [][]trial) {
	for _, c := range contests {
		for _, t := range append([]trial{c.subject}, c.peers...) {
			i := slices.IndexFunc(groups, func(group []trial) bool { return group[0].job == t.job })
			if i < 0 {
				groups = append(groups, []trial{t})
			} else if !slices.Contains(groups[i], t) {
				groups[i] = append(groups[i], t)
			}
		}
	}
	slices.SortStableFunc(groups, func(a, b []trial) int { return cmp.Compare(a[0].workload, b[0].workload) })
	return groups
}

// runRounds runs every trial once a round, so that a change in the machine's speed
// falls on all sides alike. If ctx ends, it returns what it has.
func (l *launcher) runRounds(ctx context.Context, groups [][]trial, progress io.Writer) results {
	r := results{map[trial][]sample{}, map[trial]error{}}
	for round := range l.rounds {
		for _, group := range groups {
			for i := range group {
				t := group[(i+round)%len(group)] // no side always goes first
				if r.failures[t] != nil {
					continue
				}
				s, err := l.run(ctx, t)
				if ctx.Err() != nil {
					return r
				}
				outcome := fmt.Sprintf("%.2f s, paused %.0f ms", wall.of(s), totalPause.of(s))
				if r.samples[t] = append(r.samples[t], s); err != nil {
					r.samples[t], r.failures[t], outcome = nil, err, err.Error()
				}
				fmt.Fprintf(progress, "round %d/%d: %v, %s: %s\n", round+1, l.rounds, t.job, l.name(t.side), outcome)
			}
		}
	}
	return r
}

// check reports Tenure's failures, and any run whose checksum differs from the known
// one or from another run's. A peer's failure is a result like any other.
func (r results) check(groups [][]trial, name func(side) string) error {
	type witness struct{ checksum, name string }
	first := map[string]witness{}
	for line, checksum := range knownChecksums {
		first[line] = witness{checksum, "the Java version"}
	}
	var errs []error
	for _, t := range slices.Concat(groups...) {
		if err := r.failures[t]; err != nil && t.program == tenure {
			errs = append(errs, fmt.Errorf("%v failed on %s: %w", t.job, name(t.side), err))
		}
		line := t.workload + " " + t.args
		for _, s := range r.samples[t] {
			want := cmp.Or(first[line], witness{s.checksum, name(t.side)})
			if first[line] = want; s.checksum != want.checksum {
				errs = append(errs, fmt.Errorf("%v has checksum %s on %s, but %s on %s", t.job, s.checksum, name(t.side), want.checksum, want.name))
			}
		}
	}
	return errors.Join(errs...)
}
