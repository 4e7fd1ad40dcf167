package throttle

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

// bench sends requests that stay in flight until the test ends them.
type bench struct {
	t        *testing.T
	throttle *Throttle
	mu       sync.Mutex
	order    string // the callers that got a turn
	inFlight []func()
}

func run(t *testing.T, limit int, test func(*bench)) {
	synctest.Test(t, func(t *testing.T) { test(&bench{t: t, throttle: New(limit)}) })
}

func (b *bench) send(ctx context.Context, name string, lane Lane, count int) {
	for range count {
		go func() {
			if done, err := b.throttle.Wait(For(ctx, name), lane); err == nil {
				b.mu.Lock()
				defer b.mu.Unlock()
				b.order, b.inFlight = b.order+name, append(b.inFlight, done)
			}
		}()
		synctest.Wait()
	}
}

// end ends the oldest requests, one after another.
func (b *bench) end(count int) {
	for range count {
		done := b.inFlight[0]
		b.inFlight = b.inFlight[1:]
		done()
		synctest.Wait()
	}
}

func (b *bench) want(order string) {
	b.t.Helper()
	if b.order != order {
		b.t.Errorf("the turns went to %s, want %s", b.order, order)
	}
}

func TestCallersTakeTurnsAndUrgentOnesGoFirst(t *testing.T) {
	run(t, 1, func(b *bench) {
		ctx := b.t.Context()
		b.send(ctx, "a", Quick, 4)
		b.send(ctx, "b", Trigger, 2)
		b.send(Urgently(ctx), "!", Cancel, 1)
		b.want("a")
		b.end(6)
		b.want("a!ababa")
	})
}

func TestRoomIsKeptForStopsAndForReads(t *testing.T) {
	run(t, 32, func(b *bench) {
		ctx := b.t.Context()
		b.send(ctx, "t", Trigger, 50)
		b.send(Urgently(ctx), "c", Cancel, 50)
		b.send(ctx, "r", Quick, 50)
		b.send(Urgently(ctx), "!", Quick, 50)
		b.want(strings.Repeat("t", 20) + "cccc" + "rrrr" + "!!!!")
	})
}

func TestRequestsThatLastNeverTakeAllTheRoomTogether(t *testing.T) {
	for _, limit := range []int{8, 32, 100} {
		run(t, limit, func(b *bench) {
			ctx := b.t.Context()
			b.send(ctx, "d", Download, limit)
			b.send(ctx, "t", Trigger, limit)
			b.send(Urgently(ctx), "c", Cancel, limit)
			b.send(ctx, "r", Quick, 1)
			b.send(Urgently(ctx), "!", Quick, 1)
			if !strings.HasSuffix(b.order, "r!") {
				b.t.Errorf("with a limit of %d, the turns went to %s", limit, b.order)
			}
		})
	}
}

func TestALongBurstGoesOnWithFewerAtOnce(t *testing.T) {
	run(t, 32, func(b *bench) {
		b.send(b.t.Context(), "t", Trigger, 40)
		if b.end(20); len(b.inFlight) != 8 {
			b.t.Errorf("%d in flight amid the burst, want 8", len(b.inFlight))
		}
		b.end(20)
		if b.send(b.t.Context(), "t", Trigger, 20); len(b.inFlight) != 20 {
			b.t.Errorf("%d in flight for the next command, want 20", len(b.inFlight))
		}
	})
}

func TestARequestThatGivesUpTakesNoTurn(t *testing.T) {
	run(t, 1, func(b *bench) {
		ctx, giveUp := context.WithCancel(b.t.Context())
		b.send(b.t.Context(), "a", Quick, 1)
		b.send(ctx, "x", Quick, 2)
		b.send(b.t.Context(), "b", Quick, 1)
		giveUp()
		synctest.Wait()
		b.end(1)
		b.want("ab")
	})
}
