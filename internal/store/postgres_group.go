package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

const (
	// groupPatience is how long a group waits for a row. It is far below the second after which
	// PostgreSQL looks for deadlocks, so in one of those the group gives up first.
	groupPatience = `SET LOCAL lock_timeout = '100ms'`
	// groupTimeout leaves each write most of its own timeout, to be tried alone.
	groupTimeout = 2 * time.Second
)

// grouped is a write that waits for its group's commit.
type grouped struct {
	row       string
	body      func(session) error
	committed chan bool
}

// deposit lets writes that arrive together share one transaction and one round
// trip. If that fails, each is tried alone, so none fails for another's sake.
func (e *postgresEngine) deposit(ctx context.Context, row string, body func(session) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	write := grouped{row, body, make(chan bool, 1)}
	select {
	case e.deposits <- write:
		if <-write.committed {
			return nil
		}
	case <-ctx.Done():
	}
	return e.write(ctx, durable, body)
}

// commitGroups has no timer: a group is whatever arrived during the last one's commit.
func (e *postgresEngine) commitGroups(ctx context.Context) {
	for {
		select {
		case first := <-e.deposits:
			e.commitGroup(ctx, e.gather(first))
		case <-ctx.Done():
			return
		}
	}
}

func (e *postgresEngine) gather(first grouped) []grouped {
	group := []grouped{first}
	for len(group) < maxGroup {
		select {
		case next := <-e.deposits:
			group = append(group, next)
		default:
			return group
		}
	}
	return group
}

func (e *postgresEngine) commitGroup(ctx context.Context, group []grouped) {
	ctx, cancel := context.WithTimeout(ctx, groupTimeout)
	defer cancel()
	// In one order on all replicas, or their groups would wait for each other.
	slices.SortStableFunc(group, func(a, b grouped) int { return cmp.Compare(a.row, b.row) })
	err := e.write(ctx, durable, func(s session) error {
		err := s.do(new(bool), groupPatience)
		for _, write := range group {
			err = errors.Join(err, write.body(s))
		}
		return err
	})
	for _, write := range group {
		write.committed <- err == nil
	}
}
