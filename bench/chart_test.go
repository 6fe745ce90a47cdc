package main

import (
	"encoding/xml"
	"errors"
	"fmt"
	"testing"
)

func TestChartHasTheFastestSideOfEachProgram(t *testing.T) {
	j := job{"a<b", "1", 8}
	ours, slow, fast, failed, other := trial{g1(tenure), j}, trial{serial(newestJDK), j}, trial{g1(newestJDK), j}, trial{goLimited, j}, trial{goDefault, j}
	r := report{name: label, results: results{
		map[trial][]sample{ours: rounds(9, 1, 2), slow: rounds(20), fast: rounds(3, 5), other: rounds(8)},
		map[trial]error{failed: errors.New("out of memory")},
	}}
	var svg struct {
		Bars []struct {
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
		Labels []struct {
			Time string `xml:"tspan"`
			Name string `xml:",chardata"`
		} `xml:"text"`
	}
	if err := xml.Unmarshal(r.chart(table{title: "R&D"}, []contest{{ours, []trial{failed, other, slow, fast}}}), &svg); err != nil {
		t.Fatal(err)
	}
	const want = "[{105} {420} {210}] [{ a<b} {2.00 s  tenure G1} {8.00 s  go default} {4.00 s  jdk G1}]"
	if got := fmt.Sprint(svg.Bars, svg.Labels[2:]); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
