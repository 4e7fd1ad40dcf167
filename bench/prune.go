package main

import (
	"fmt"
	"log"
	"syscall"
	"time"
)

// pruning is what deleting the oldest day or two in one go took.
type pruning struct {
	runs     int
	took     time.Duration
	commands timings // given meanwhile
}

// prune restarts ci-bot with a retention shorter than its history, and gives commands until the rest has gone.
func (w *world) prune() (p pruning, err error) {
	w.stop(syscall.SIGTERM)
	days := w.days - 1
	old := fmt.Sprint(`FROM subjects WHERE closed_at < `, time.Now().AddDate(0, 0, -days).UnixMilli())
	if p.runs, err = number(w.ctx, w.database, `SELECT count(*) FROM runs WHERE subject IN (SELECT subject `+old+`)`); err != nil {
		return p, err
	}
	log.Printf("pruning %d runs", p.runs)
	w.flags = []string{"--retention", fmt.Sprint(days, "d")}
	began := time.Now()
	if err := w.start(1); err != nil {
		return p, err
	}
	const atATime = 10
	for left, pulls := p.runs, w.pulls; left > 0; pulls = pulls[:len(pulls)-atATime] {
		if len(pulls) < len(w.pulls)/2 {
			return p, fmt.Errorf("%d subjects are still to be pruned", left)
		}
		took, err := w.timeCommands(pulls[len(pulls)-atATime:], atATime)
		if err == nil {
			left, err = number(w.ctx, w.database, `SELECT count(*) `+old)
		}
		if err != nil {
			return p, err
		}
		p.commands = append(p.commands, took...)
	}
	p.took = time.Since(began)
	return p, nil
}

func (p pruning) row(base figures) row {
	return row{what: "Comment to all 20 builds queued, while the oldest day is pruned in one go", baseline: base.commands.String(),
		measured: fmt.Sprintf("%s; %d runs went within %s", p.commands, p.runs, p.took.Round(time.Second))}
}
