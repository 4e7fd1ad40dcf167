package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ci-bot/internal/authz"
	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// What a template holds in the places where its copies differ.
const (
	ownerMark, nameMark = "markowner", "markname"
	keyMark             = "feedc0de" // starts each commit's and run's id
	numberMark          = 987654321  // starts each pull request's number
	postMark            = 8765432109 // a summary's id
)

// template is a small database, written by the store itself, whose rows are to be copied.
// All its times are on one day.
type template struct {
	*project
	ctx      context.Context
	database string
	day      time.Time
	store    *store.Store
	link     func(job string, number int) string
	random   *rand.Rand
	now      time.Time
	builds   int
	err      error // the first
}

func newTemplate(ctx context.Context, folder, jenkinsURL string, seed uint64, write func(*template)) (t *template, err error) {
	t = &template{ctx: ctx, day: time.Now().UTC().Truncate(24 * time.Hour), random: rand.New(rand.NewPCG(seed, 0))}
	if t.project, err = newProject(ownerMark, nameMark); err != nil {
		return nil, err
	}
	links, err := jenkins.New(jenkinsURL, jenkinsUser, jenkinsToken)
	if err != nil {
		return nil, err
	}
	if folder, err = os.MkdirTemp(folder, "template-"); err != nil {
		return nil, err
	}
	t.database, t.link, t.now = filepath.Join(folder, "ci-bot.db"), links.Link, t.day
	if t.store, err = store.Open(ctx, t.database); err != nil {
		return nil, err
	}
	write(t)
	t.withLease(store.Tally, "runs", func(lease store.Lease) (err error) {
		for more := true; more && err == nil; {
			more, err = t.store.TallyRuns(ctx, lease)
		}
		return err
	})
	return t, errors.Join(t.err, t.store.Close())
}

// withLease runs work under a lease on the named row. It first deletes all other work rows, so that the claim gets
// this one.
func (t *template) withLease(kind store.Kind, name string, work func(store.Lease) error) {
	if t.err == nil {
		t.err = errors.Join(execute(t.ctx, t.database, `DELETE FROM work`), t.store.Wake(t.ctx, kind, name))
	}
	if t.err == nil {
		lease, _, err := t.store.Claim(t.ctx, kind)
		t.err = errors.Join(err, work(lease))
	}
}

func (t *template) id(length int) string {
	return (keyMark + fmt.Sprintf("%016x%016x", t.random.Uint64(), t.random.Uint64()))[:length]
}

// oneDay writes a repository's day: merged pull requests of two commits each, and a head of the branch after each.
func (t *template) oneDay(heads int) {
	for i := range heads {
		t.now = t.day.Add(time.Duration(i) * 18 * time.Hour / time.Duration(heads))
		switch i % 3 {
		case 0:
			s := t.pull(numberMark*100+i, min(2, heads-i))
			t.rerunFailed(s)
			s.Facts.Closed, s.Facts.Merged, s.Facts.MergedBy, s.Facts.MergedAt = true, true, committer, t.now
			if i == 0 {
				s.Audit = append(s.Audit, ci.Entry{At: t.now, Kind: string(commands.Override), Who: "ci-admin", Commit: s.Facts.SHA,
					Comment: "comment/1", Rule: "listed as an admin", About: []string{"macosx-x86_64"}, Reason: "The machine is down"})
			}
			s.Audit = append(s.Audit, ci.Entry{At: t.now, Kind: "merged", Who: committer, Commit: s.Facts.SHA, Rule: "the gate was open"})
			t.save(s)
		case 2:
			sha := t.id(40)
			s := &ci.State{Subject: ci.Branch(t.Repository, branch, sha), Active: true, Facts: ci.Facts{SHA: sha, Base: branch, BaseSHA: sha}}
			t.buildHead(s)
			t.save(s)
		}
	}
}

// pull makes a pull request that has had this many heads built.
func (t *template) pull(number, heads int) *ci.State {
	s := &ci.State{Subject: ci.PR(t.Repository, number), Active: true,
		Facts: ci.Facts{Base: branch, BaseSHA: t.id(40), Title: fmt.Sprint("Change ", number), Author: author, Fork: true, CreatedAt: t.now}}
	for head := range heads {
		if head > 0 {
			t.publish(s)
		}
		for _, r := range s.Runs {
			r.Superseded, r.Archived = true, true
		}
		s.Facts.SHA, s.Facts.UpdatedAt, s.HeadChangedAt = t.id(40), t.now, t.now
		t.buildHead(s)
	}
	return s
}

func (t *template) buildHead(s *ci.State) {
	for _, v := range t.Variants {
		t.builds++
		t.run(s, v, t.builds%failEvery == 0)
	}
	s.FirstBuildEndedAt, t.now = s.Runs[len(s.Runs)-1].EndedAt, t.now.Add(90*time.Minute)
}

func (t *template) run(s *ci.State, v *matrix.Variant, fails bool) *ci.Run {
	s.Serial++
	r := &ci.Run{Build: build.Build{ID: t.id(20), SHA: s.Facts.SHA, AskedAt: t.now, Phase: build.Ended, Outcome: build.Passed, Job: v.Path(s.Target()),
		Submission: build.Submission{FromBuild: t.builds, SentAt: t.now},
		Progress: build.Progress{Number: t.builds, QueueID: int64(t.builds), StartedAt: t.now.Add(time.Duration(t.random.IntN(300)) * time.Second),
			Duration: time.Duration(2400+t.random.IntN(2400)) * time.Second}},
		Serial: s.Serial, Variant: v.Name, Definition: v.Definition, Base: branch}
	r.EndedAt = r.StartedAt.Add(r.Duration)
	r.Parameters = map[string]string{"CI_BOT_RUN": r.ID, "CI_BOT_VARIANT": v.Name, "HEAD_SHA": r.SHA, "CMAKE_ARGS": v.Parameters(s.Target())["CMAKE_ARGS"]}
	if fails {
		r.Outcome, r.Report = build.Failed, failureReport(r.ID, t.random.IntN(causes))
	}
	s.Runs = append(s.Runs, r)
	return r
}

// rerunFailed has the author ask for the head's failed variants again, which then pass.
func (t *template) rerunFailed(s *ci.State) {
	const text = "@bot run ci [failed]"
	c := &ci.Comment{ID: fmt.Sprint("comment/", s.Subject.Number), Author: author, CreatedAt: t.now, ObeyedAt: t.now, Delivered: true,
		Commands: commands.Parse(text), Stage: ci.Done, Role: authz.Author, Answers: []ci.Answer{{Verb: commands.Run, Commit: s.Facts.SHA}}}
	entry := ci.Entry{At: t.now, Kind: string(commands.Run), Who: author, Commit: s.Facts.SHA, Comment: c.ID, Rule: "the author"}
	for _, failed := range slices.Clone(s.Runs) {
		if failed.Outcome == build.Failed && !failed.Superseded {
			failed.Superseded, failed.Archived = true, true
			r := t.run(s, t.Variant(failed.Variant), false)
			r.By, entry.About = author, append(entry.About, r.Variant)
			c.Answers[0].Items = append(c.Answers[0].Items, ci.Item{Variant: r.Variant, Run: r.ID, Effect: ci.Triggered})
		}
	}
	if len(entry.About) > 0 && t.err == nil {
		_, t.err = t.store.AddComment(t.ctx, s.Subject, c)
		s.Audit = append(s.Audit, entry)
	}
	t.publish(s)
}

// publish records the statuses of the subject's head, and returns them.
func (t *template) publish(s *ci.State) []report.Status {
	current := *s
	current.Runs = slices.DeleteFunc(slices.Clone(s.Runs), func(r *ci.Run) bool { return r.Archived })
	statuses := report.Writer{Project: t.Project, Login: botLogin, Link: t.link, Now: t.now}.Statuses([]ci.State{current}, nil)
	var written []store.StatusRecord
	for _, status := range statuses {
		written = append(written, store.StatusRecord{Status: status, SentAt: t.now})
	}
	t.withLease(store.Statuses, store.Commit{Repository: t.Repository, SHA: s.Facts.SHA}.String(), func(lease store.Lease) error {
		return t.store.SaveStatuses(t.ctx, lease, written, nil)
	})
	return statuses
}

func (t *template) save(s *ci.State) []report.Status {
	t.withLease(store.Drive, s.Subject.String(), func(lease store.Lease) error {
		err := t.store.Save(t.ctx, lease, ci.State{}, *s, nil)
		for _, r := range s.Runs {
			if r.Report != nil {
				err = errors.Join(err, t.store.SaveReport(t.ctx, s.Subject, *r.Report))
			}
		}
		return err
	})
	if s.Subject.IsPR() {
		// No digest fits all copies, so a summary is edited when its pull request is next looked at.
		t.withLease(store.Posts, s.Subject.String(), func(lease store.Lease) error {
			return t.store.SavePost(t.ctx, lease, store.Post{Name: report.SummaryName, ID: postMark, SentAt: t.now, Digest: strings.Repeat("0", 24)})
		})
	}
	return t.publish(s)
}
