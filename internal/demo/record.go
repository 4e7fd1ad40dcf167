package demo

import (
	"context"
	"errors"
	"time"

	"ci-bot/internal/ci"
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
			if err == nil && r.Report != nil && r.Outcome == ci.Failed {
				err = db.SaveReport(ctx, s.Subject, *r.Report)
			}
		}
	}
	if err == nil {
		err = db.Finish(ctx, lease, time.Time{}, 0)
	}
	for _, kind := range store.Kinds {
		for more := true; more && err == nil; {
			if lease, more, err = db.Claim(ctx, kind); more {
				err = db.Finish(ctx, lease, time.Time{}, 0)
			}
		}
	}
	return err
}
