package store

import (
	"context"
	"time"

	"ci-bot/internal/ci"
)

const (
	// runMadeWithin is how long a rerun counts as under way between its ticket and the saving of its run.
	runMadeWithin = 2 * leaseDuration
	// ticketsKeptFor outlasts any build, so that one which is under way still counts towards the pace.
	ticketsKeptFor = 7 * dayLength
)

// TakeTicket carries out a ci.TakeTicket. A run that has been granted its ticket keeps it. A lock serialises the callers on all
// replicas.
func (s *Store) TakeTicket(ctx context.Context, repository string, ticket ci.TakeTicket, now time.Time) (delay ci.TicketDelay, err error) {
	err = s.write(ctx, func(t *tx) error {
		delay = ""
		if err := t.lock("unasked builds " + repository); err != nil {
			return err
		}
		var granted bool
		if err := t.row(`SELECT TRUE FROM unasked_builds WHERE run = $1`, ticket.Run).ScanOptional(&granted); err != nil || granted {
			return err
		}
		load, err := t.load(repository, now)
		if delay = ticket.Delay(load); err != nil || delay != "" || ticket.Scheduled {
			return err
		}
		if err := t.exec(`DELETE FROM unasked_builds WHERE repository = $1 AND granted_at < $2`, repository, now.Add(-ticketsKeptFor).UnixMilli()); err != nil {
			return err
		}
		return t.exec(`INSERT INTO unasked_builds (run, repository, granted_at, rerun) VALUES ($1, $2, $3, $4)`, ticket.Run, repository, now.UnixMilli(), ticket.Rerun)
	})
	return delay, err
}

func (t *tx) load(repository string, now time.Time) (load ci.Load, err error) {
	if err := t.row(`SELECT count(*) FROM unasked_builds WHERE repository = $1 AND granted_at >= $2`, repository, startOf(dayOf(now)).UnixMilli()).Scan(&load.Today); err != nil {
		return load, err
	}
	// A run that is held for a need or an approval is in no line, and waits for no machine.
	if err := t.row(`SELECT count(*) FROM unasked_builds LEFT JOIN runs ON runs.id = unasked_builds.run
		WHERE repository = $1 AND rerun AND (progress NOT IN ($2, $3) AND (progress <> $5 OR line <> '') OR runs.id IS NULL AND granted_at > $4)`,
		repository, progressDue, progressCounted, now.Add(-runMadeWithin).UnixMilli(), string(ci.Held)).Scan(&load.Reruns); err != nil {
		return load, err
	}
	load.Waiting, err = listValues(t, oneColumn[string], `SELECT DISTINCT variant FROM runs
		WHERE progress <> '' AND progress IN ($2, $3, $4) AND (progress <> $4 OR line <> '') AND `+holdsName("subject"),
		repository, string(ci.Starting), string(ci.InQueue), string(ci.Held))
	return load, err
}
