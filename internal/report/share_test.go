package report

import "testing"

func TestWorstShare(t *testing.T) {
	for want, stops := range map[float64][]Stop{
		0: nil, 0.2: {{0, 2}, {50, 1}}, 0.5: {{0, 4}, {9, 3}, {13, 2}}, 0.6: {{0, 4}, {8, 5}}, 1: {{0, 1}, {20, 30}},
	} {
		if got := WorstShare(stops, 10); got < want-1e-9 || got > want+1e-9 {
			t.Errorf("%v: got %v, want %v", stops, got, want)
		}
	}
}
