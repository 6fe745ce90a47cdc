// Service measures the latency of a cache service under open-loop load: each request is timed
// from when it was due, whether or not the process could start it then.
//
//	go run ./bench/service                  # every store, idle and beside busy goroutines
//	go run ./bench/service -stores tenure -busy false -goal 1ms
//
// Each run is a process of its own, and the rounds are interleaved. A figure is the median round's.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/internal/report"
)

var (
	stores  = flag.String("stores", "go,freecache,tenure,tenure-objects", "the stores to compare")
	busy    = flag.String("busy", "false,true", "whether a goroutine spins for each core")
	rounds  = flag.Int("rounds", 3, "runs of each")
	records = flag.Int("records", 400_000, "how many the store holds; its limit is 1,678 bytes for each")
	rate    = flag.Float64("rate", 100_000, "requests a second; up to 1, a share of the most that the store can serve")
	length  = flag.Duration("for", 20*time.Second, "the length of a run")
	workers = flag.Int("workers", 0, "goroutines that take requests from a queue; with none, each request starts one")
	replies = flag.Bool("replies", false, "encode each record that is read as JSON, as a server would for its reply")
	goal    = flag.Duration("goal", 0, "Tenure's pause goal")
	clock   = flag.Bool("clock", false, "have a goroutine time Tenure's stops, to compare with what it reports")
	logTo   = flag.String("log", "", "a file for Tenure's GC log")
	child   = flag.Bool("child", false, "run once, and print the result as JSON")
)

func main() {
	flag.Parse()
	if *child {
		if err := json.NewEncoder(os.Stdout).Encode(measure(*stores, *busy == "true")); err != nil {
			log.Fatal(err)
		}
		return
	}
	var order []string
	results := map[string][]result{}
	for round := range *rounds {
		for isBusy := range strings.SplitSeq(*busy, ",") {
			for store := range strings.SplitSeq(*stores, ",") {
				name := store + " | " + isBusy
				if results[name] = append(results[name], runChild(store, isBusy)); round == 0 {
					order = append(order, name)
				}
			}
		}
	}
	fmt.Printf("| Store | Busy | %s |\n|---|---|%s\n", strings.Join(columns[:], " | "), strings.Repeat("--:|", len(columns)))
	for _, name := range order {
		fmt.Printf("| %s |", name)
		for column := range columns {
			var figures []float64
			for _, r := range results[name] {
				figures = append(figures, r[column])
			}
			fmt.Printf(" %.4g |", report.Percentile(figures, 50))
		}
		fmt.Println()
	}
}

func runChild(store, isBusy string) (r result) {
	cmd := exec.Command(os.Args[0], append(os.Args[1:], "-child", "-stores", store, "-busy", isBusy)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &r)
	}
	if err != nil {
		log.Fatalf("%s: %v", store, err)
	}
	return r
}
