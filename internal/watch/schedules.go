package watch

import (
	"context"
	"time"

	"ci-bot/internal/store"
)

// schedules starts the jobs whose time has come, on the tips that this round has read, and says when the next is due.
// Only the replica that holds the round's lease does so. If the cursor is not saved afterwards, the next round repeats
// the errands, and the store takes each once.
func (n *round) schedules(ctx context.Context, lease store.Lease) (again time.Time, err error) {
	errands, next, again := n.cursor.Schedules.Due(n.project, n.repository, tipsOf(n.cursor.Branches), n.newWordsSince(), time.Now().UTC())
	if len(errands) > 0 {
		if _, err = n.confirm(); err == nil {
			err = n.store.CarryOut(ctx, lease, errands)
		}
	}
	if err != nil {
		return time.Time{}, err
	}
	n.cursor.Schedules = next
	return again, nil
}
