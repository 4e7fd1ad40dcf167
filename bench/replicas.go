package main

import (
	"context"
	"fmt"
	"log"

	"github.com/dustin/go-humanize/english"
)

func (b *bench) replicas(ctx context.Context) (rows []row, err error) {
	if b.postgres == "" {
		return []row{{what: "1, 2 and 3 replicas on PostgreSQL", measured: "needs -postgres", verdict: "skipped"}}, nil
	}
	var empty figures
	if err := b.onPostgres(ctx, "template0", func(_, url string) error {
		return b.withWorld(ctx, idle, url, func(w *world) (err error) {
			empty, err = w.session(1, b.samples)
			return err
		})
	}); err != nil {
		return nil, err
	}
	s := scaled(b.scales[0])
	err = b.onPostgres(ctx, "template0", func(history, url string) error {
		err := b.writeHistory(ctx, s, url)
		for count := 1; err == nil && count <= 3; count++ {
			log.Print("replicas: ", count)
			err = b.onPostgres(ctx, history, func(_, url string) error {
				return b.withWorld(ctx, s, url, func(w *world) error {
					f, err := w.session(count, b.samples)
					if err != nil {
						return err
					}
					rates, err := w.acknowledge(b.deliveries())
					if err != nil {
						return err
					}
					if count == 1 {
						rows = append(rows, heading("PostgreSQL", b.scales[0], f, "one idle replica of 10 repositories, on an empty database"))
					}
					of := fmt.Sprintf("%s: ", english.Plural(count, "replica", ""))
					rows = append(rows, f.commandRow(of+"comment to all 20 builds queued", empty),
						rates.row(of), f.memoryRow(of+"peak resident memory of each", empty))
					return nil
				})
			})
		}
		return err
	})
	return rows, err
}
