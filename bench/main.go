// Bench measures the ci-bot binary against its targets for speed, requests and
// memory, and prints a Markdown table in which each figure stands beside a
// baseline from the same run.
//
// It runs ci-bot as a process between the stand-ins for GitHub and Jenkins, on
// loopback, and reads its memory and CPU time from Linux's /proc. A benchmark
// whose work was not really done fails, and the exit code is then 1. A missed
// target only shows in the table.
//
//	go run ./bench -only roundtrips,sqlite -scale 0.1
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// bench is one run of the benchmarks.
type bench struct {
	binary, postgres string
	scales           []float64 // ascending
	samples          int
	scratch          string
}

var benchmarks = []struct {
	name string
	run  func(*bench, context.Context) ([]row, error)
}{
	{"roundtrips", (*bench).roundTrips},
	{"bursts", (*bench).bursts},
	{"watching", (*bench).watching},
	{"github", (*bench).githubRequests},
	{"checkruns", (*bench).checkRunRequests},
	{"acks", (*bench).acknowledgements},
	{"sqlite", (*bench).loadOnSQLite},
	{"postgres", (*bench).loadOnPostgres},
	{"replicas", (*bench).replicas},
}

func main() {
	log.SetFlags(log.Ltime)
	// The stand-ins share this heap, and collecting it takes CPU time from ci-bot.
	debug.SetGCPercent(400)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	var names []string
	for _, benchmark := range benchmarks {
		names = append(names, benchmark.name)
	}
	var b bench
	only := flag.String("only", strings.Join(names, ","), "the benchmarks to run")
	scales := flag.String("scale", "0.1,1", "the sizes for sqlite and postgres, as parts of the full size; replicas takes the smallest")
	flag.StringVar(&b.binary, "binary", "", "the ci-bot to measure (default: build ./cmd/ci-bot)")
	flag.StringVar(&b.postgres, "postgres", "", "the `URL` of a PostgreSQL server, as a superuser")
	flag.IntVar(&b.samples, "samples", 200, "commands timed under each load; the other counts follow from it")
	flag.Parse()
	for text := range strings.SplitSeq(*scales, ",") {
		scale, err := strconv.ParseFloat(text, 64)
		if err != nil || !(scale >= 0.01 && scale <= 1) {
			return fmt.Errorf("-scale: %q is not a number from 0.01 to 1", text)
		}
		b.scales = append(b.scales, scale)
	}
	slices.Sort(b.scales)
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("-only: %q is none of %s", name, strings.Join(names, ", "))
		}
	}
	if b.samples < 10 || b.samples > 400 {
		return errors.New("-samples must be from 10 to 400: more would spend GitHub's budget")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if b.scratch, err = os.MkdirTemp("", "ci-bot-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()
	if b.binary == "" {
		log.Print("building ci-bot")
		b.binary = filepath.Join(b.scratch, "ci-bot")
		if output, err := exec.CommandContext(ctx, "go", "build", "-o", b.binary, "ci-bot/cmd/ci-bot").CombinedOutput(); err != nil {
			return fmt.Errorf("go build: %w\n%s", err, output)
		}
	}

	var rows []row
	for _, benchmark := range benchmarks {
		if !slices.Contains(chosen, benchmark.name) || ctx.Err() != nil {
			continue
		}
		log.Print("== ", benchmark.name)
		found, failure := benchmark.run(&b, ctx)
		if rows = append(rows, found...); failure != nil {
			rows = append(rows, row{what: benchmark.name, verdict: failed})
			err = errors.Join(err, fmt.Errorf("%s: %w", benchmark.name, failure))
		}
	}
	fmt.Print(table(rows))
	return errors.Join(err, ctx.Err())
}
