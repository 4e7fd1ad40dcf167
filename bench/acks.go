package main

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"ci-bot/internal/standin/github"
)

const (
	connections  = 32
	deliverySize = 12_000
	ackTarget    = 300 // durable acknowledgements a second
)

// ackRates is how many deliveries were answered a second.
type ackRates struct {
	stored  float64
	ignored float64 // the baseline: equal deliveries that are addressed to another bot, and so are not stored
	builds  int     // how many builds started meanwhile
}

func (a ackRates) row(prefix string) row {
	return row{prefix + "durable acknowledgements of 12 KB deliveries on 32 connections, while their commands are obeyed",
		fmt.Sprintf("%.0f a second; %d builds started meanwhile", a.stored, a.builds),
		fmt.Sprintf("%.0f a second, storing nothing", a.ignored), fmt.Sprint(ackTarget, " a second"), verdict(a.stored >= ackTarget)}
}

func (b *bench) deliveries() int { return 50 * b.samples }

// acknowledgements measures SQLite. The benchmark "replicas" does the same on PostgreSQL.
func (b *bench) acknowledgements(ctx context.Context) (rows []row, err error) {
	err = b.withWorld(ctx, size{repositories: installations, open: 100}, "", func(w *world) error {
		if err := w.startEmpty(); err != nil {
			return err
		}
		rates, err := w.acknowledge(b.deliveries())
		if err == nil {
			rows = []row{rates.row("SQLite: ")}
		}
		return err
	})
	return rows, err
}

// acknowledge floods ci-bot with commands for another bot, and then with its
// own. At the last answer it kills ci-bot, and counts what the database has.
func (w *world) acknowledge(count int) (rates ackRates, err error) {
	const comments = `SELECT count(*) FROM comments`
	before, err := number(w.ctx, w.database, comments)
	if err != nil {
		return rates, err
	}
	samples := w.sampleDeliveries()
	others, own := makeCommandDeliveries(samples, "@bod", count), makeCommandDeliveries(samples, "@bot", count)
	if got := len(own[0].Body); got < deliverySize-1 || got > deliverySize*1.05 {
		return rates, fmt.Errorf("a delivery has %d bytes, not about %d", got, deliverySize)
	}
	if _, err = w.flood(others[:count/10], "nothing to do"); err != nil { // opens the connections
		return rates, err
	}
	if rates.ignored, err = w.flood(others, "nothing to do"); err != nil {
		return rates, err
	}
	builds := len(w.fakeJenkins.Builds())
	if rates.stored, err = w.flood(own, "stored"); err != nil {
		return rates, err
	}
	w.stop(syscall.SIGKILL)
	rates.builds = len(w.fakeJenkins.Builds()) - builds
	after, err := number(w.ctx, w.database, comments)
	if err == nil && after-before != count {
		err = fmt.Errorf("%d deliveries were said to be stored, and %d are", count, after-before)
	}
	return rates, err
}

func (w *world) flood(deliveries []github.Delivery, want string) (perSecond float64, err error) {
	group, ctx := errgroup.WithContext(w.ctx)
	var taken atomic.Int64
	began := time.Now()
	for connection := range connections {
		group.Go(func() error {
			for i := int(taken.Add(1)); i <= len(deliveries); i = int(taken.Add(1)) {
				if answer, err := send(ctx, deliveries[i-1], w.bots[connection%len(w.bots)]); err != nil {
					return err
				} else if answer != want {
					return fmt.Errorf("a delivery got %q, not %q", answer, want)
				}
			}
			return nil
		})
	}
	err = group.Wait()
	return float64(len(deliveries)) / time.Since(began).Seconds(), err
}

// sample is the delivery of a comment that holds no command.
type sample struct {
	github.Delivery
	comment int64
}

const sampleText = "Words that make way for a command."

// sampleDeliveries comments on each pull request. Commands that the stand-in
// itself held could be stored by the catch-up before their deliveries came.
func (w *world) sampleDeliveries() []sample {
	samples, deliver := make([]sample, len(w.pulls)), w.deliverer()
	for i, p := range w.pulls {
		p.github.OnDelivery(func(d github.Delivery) {
			if bytes.Contains(d.Body, []byte(sampleText)) {
				samples[i].Delivery = d
			} else {
				deliver(d)
			}
		})
		samples[i].comment = p.github.Comment(p.number, committer, sampleText)
	}
	return samples
}

// makeCommandDeliveries makes signed deliveries of new comments. The issue gets labels until the size is reached.
func makeCommandDeliveries(samples []sample, mention string, count int) []github.Delivery {
	const label = `{"id":%d,"node_id":"MDU6TGFiZWwyMDgwNDU5NDY=","url":"https://api.github.invalid/labels/area-%[1]d","name":"area-%[1]d","color":"d73a4a","default":false,"description":"One part of the code"},`
	all := make([]github.Delivery, count)
	for i := range all {
		s := samples[i%len(samples)]
		body := bytes.ReplaceAll(s.Body, strconv.AppendInt(nil, s.comment, 10), strconv.AppendInt(nil, 2<<32+int64(i), 10))
		body = bytes.Replace(body, []byte(sampleText), []byte(mention+" run ci [sanity/shared]"), 1)
		var labels []byte
		for n := 1; len(body)+len(labels) < deliverySize; n++ {
			labels = fmt.Appendf(labels, label, n)
		}
		body = bytes.Replace(body, []byte(`"labels":[]`), fmt.Appendf(nil, `"labels":[%s]`, bytes.TrimSuffix(labels, []byte(","))), 1)
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		all[i] = github.Delivery{Event: s.Event, ID: fmt.Sprint(s.ID, "-", i), Body: body, Signature: fmt.Sprintf("sha256=%x", mac.Sum(nil))}
	}
	return all
}
