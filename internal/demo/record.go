package demo

import (
	"context"
	"errors"
	"time"

	"ci-bot/internal/ci"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
)

// record saves the states as the controller would have, and drops the work that
// this calls for: the stand-in for GitHub knows nothing of them.
func record(ctx context.Context, database string, states []ci.State) (err error) {
	db, err := store.Open(ctx, database)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := db.Wake(ctx, store.Drive, "history"); err != nil {
		return err
	}
	lease, _, err := db.Claim(ctx, store.Drive)
	for _, s := range states {
		if err == nil {
			err = db.Save(ctx, lease, ci.State{}, s, nil)
		}
		for _, r := range s.Runs {
			if err == nil && r.Report != nil {
				err = db.SaveReport(ctx, s.Subject, *r.Report)
			}
		}
	}
	for more := true; more && err == nil; { // now, since the flakes that this finds call for work too
		more, err = db.TallyRuns(ctx, lease)
	}
	if err == nil {
		err = db.Finish(ctx, lease, time.Time{}, 0)
	}
	for _, kind := range store.Kinds {
		for more := true; more && err == nil; {
			if lease, more, err = db.Claim(ctx, kind); more {
				err = dropWork(ctx, db, lease)
			}
		}
	}
	return err
}

// dropWork ends a piece of work undone. A summary is also put off for a year, since each later result that bears on its
// verdicts asks for it again.
func dropWork(ctx context.Context, db *store.Store, lease store.Lease) error {
	if lease.Kind == store.Posts {
		if err := db.SavePost(ctx, lease, store.Post{Name: report.SummaryName, Backoff: store.Backoff{Next: time.Now().AddDate(1, 0, 0)}}); err != nil {
			return err
		}
	}
	return db.Finish(ctx, lease, time.Time{}, 0)
}
