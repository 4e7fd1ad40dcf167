package main

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"ci-bot/internal/standin/github"
)

// world is ci-bot between its two stand-ins.
type world struct {
	size
	// ctx ends, with the cause, when something goes wrong in the background.
	ctx  context.Context
	fail context.CancelCauseFunc

	fakeGitHub          *fakeGitHub
	fakeJenkins         *fakeJenkins
	toGitHub, toJenkins *httptest.Server
	binary, folder      string
	database            string
	flags               []string // for serve, beside the usual
	key                 *rsa.PrivateKey
	pulls               []pull // the open ones, taking the repositories in turn

	bots      []*process
	turn      atomic.Int64
	listening atomic.Bool // a delivery that fails is a fault
}

// withWorld runs measure in a new world, and then removes the world. If database is "", it uses a new SQLite file.
func (b *bench) withWorld(ctx context.Context, s size, database string, measure func(*world) error) (err error) {
	w := &world{size: s, binary: b.binary, database: database}
	projects, err := s.projects()
	if err != nil {
		return err
	}
	if w.key, err = rsa.GenerateKey(rand.Reader, 2048); err != nil {
		return err
	}
	if w.folder, err = os.MkdirTemp(b.scratch, "world-"); err != nil {
		return err
	}
	if database == "" {
		w.database = filepath.Join(w.folder, "ci-bot.db")
	}
	w.ctx, w.fail = context.WithCancelCause(ctx)
	w.fakeGitHub, w.fakeJenkins = newFakeGitHub(projects, &w.key.PublicKey), newFakeJenkins(projects)
	w.toGitHub, w.toJenkins = httptest.NewServer(w.fakeGitHub), httptest.NewServer(w.fakeJenkins)
	if err = measure(w); err == nil {
		err = context.Cause(w.ctx)
	}
	w.stop(syscall.SIGKILL)
	w.fail(nil)
	w.toGitHub.Close()
	w.toJenkins.Close()
	return errors.Join(err, os.RemoveAll(w.folder))
}

// openPulls gives each repository its open pull requests, dated before ci-bot's first start.
func (w *world) openPulls(sha func(index int) string) {
	w.fakeGitHub.clockBehind.Store(int64(time.Hour))
	defer w.fakeGitHub.clockBehind.Store(0)
	for i := range w.open * w.repositories {
		r := w.fakeGitHub.repositories[i%w.repositories]
		w.pulls = append(w.pulls, pull{w, r, r.github.OpenPR(github.NewPR{Author: author, Fork: true, SHA: sha(i)})})
	}
}

// startEmpty starts one ci-bot that has never seen the open pull requests.
func (w *world) startEmpty() error {
	w.openPulls(func(int) string { return "" })
	return w.start(1)
}

// start starts the replicas, and waits until they have caught up with every repository.
func (w *world) start(replicas int) error {
	var texts []string
	for _, r := range w.fakeGitHub.repositories {
		texts = append(texts, r.yaml)
	}
	config := filepath.Join(w.folder, "jobs.yaml")
	if err := os.WriteFile(config, []byte(strings.Join(texts, "---\n")), 0o600); err != nil {
		return err
	}
	key := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(w.key)})
	env := []string{"TMPDIR=" + w.folder, "CI_BOT_WEBHOOK_SECRET=" + secret, "CI_BOT_JENKINS_TOKEN=" + jenkinsToken,
		"CI_BOT_GITHUB_APP_KEY=" + string(key), "CI_BOT_DATABASE=" + w.database}
	// The history is in whole days, of which the oldest would be pruned in one go at the start.
	args := []string{"serve", "--config", config, "--listen", "127.0.0.1:0", "--web-listen", "127.0.0.1:0", "--retention", "92d",
		"--github-url", w.toGitHub.URL, "--github-app-id", fmt.Sprint(appID), "--jenkins-url", w.toJenkins.URL, "--jenkins-user", jenkinsUser}
	for range replicas {
		rounds := w.fakeGitHub.used().rounds + w.repositories
		p, err := launch(w.ctx, w.folder, w.binary, env, append(args, w.flags...))
		if err != nil {
			return err
		}
		w.bots = append(w.bots, p)
		if err := await(w.ctx, "the first catch-up", func() bool { return w.fakeGitHub.used().rounds >= rounds }); err != nil {
			return err
		}
	}
	w.listening.Store(true)
	for _, r := range w.fakeGitHub.repositories {
		r.github.OnDelivery(w.deliverer())
	}
	return nil
}

// deliverer sends webhooks as GitHub does: once, and with nobody waiting for them. The replicas take turns.
func (w *world) deliverer() func(github.Delivery) {
	bots := w.bots
	return func(d github.Delivery) {
		go func() {
			if _, err := send(w.ctx, d, bots[int(w.turn.Add(1))%len(bots)]); err != nil && w.listening.Load() {
				w.fail(fmt.Errorf("a delivery of %s: %w", d.Event, err))
			}
		}()
	}
}

func (w *world) stop(signal syscall.Signal) {
	w.listening.Store(false)
	for _, r := range w.fakeGitHub.repositories {
		r.github.OnDelivery(nil)
	}
	for _, p := range w.bots {
		if warnings := p.warnings(); warnings != "" {
			log.Print("ci-bot's log has:\n", warnings)
		}
		p.end(signal)
	}
	w.bots = nil
}

// cpu is the time that all replicas have run.
func (w *world) cpu() (sum time.Duration) {
	for _, p := range w.bots {
		used, err := p.cpu()
		if err != nil {
			w.fail(err)
		}
		sum += used
	}
	return sum
}

// resetStatusBudget clears ci-bot's count of the last minute's statuses. The benchmarks pack
// hours of commands into a minute, and would otherwise time only the wait for GitHub's limit.
func (w *world) resetStatusBudget() error {
	database := w.database
	if !isPostgres(database) {
		database += "?_pragma=busy_timeout(5000)"
	}
	return execute(w.ctx, database, `DELETE FROM spending WHERE account LIKE 'statuses %'`)
}
