package signin

import (
	"context"
	"log/slog"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"ci-bot/internal/call"
)

const (
	cachedAnswers = 20_000
	// retryAfter keeps visitors from making requests to a GitHub that is failing, or from each waiting for one.
	retryAfter = 15 * time.Second
)

// cache keeps GitHub's answers for a while. An answer that is too old is never used, even if no new one comes.
type cache[T any] struct {
	life    time.Duration
	log     *slog.Logger
	entries *lru.Cache[string, entry[T]]
	asking  singleflight.Group
}

type entry[T any] struct {
	value T
	// GitHub is asked again well before the value expires, so that one failed request hides nothing.
	askAt, expires time.Time
}

// current returns the value, unless there is none or it has expired.
func (e entry[T]) current() (value T, known bool) {
	if time.Now().Before(e.expires) {
		return e.value, true
	}
	return value, false
}

func newCache[T any](life time.Duration, log *slog.Logger) *cache[T] {
	entries, _ := lru.New[string, entry[T]](cachedAnswers) // only a size below one is an error
	return &cache[T]{life: life, log: log, entries: entries}
}

// get returns the answer under a key, and calls ask with the last answer if a new one is due. Callers share one call,
// which goes on if they stop waiting for it.
func (c *cache[T]) get(ctx context.Context, key string, ask func(ctx context.Context, last T) (T, error)) (value T, known bool) {
	last, _ := c.entries.Get(key)
	if time.Now().Before(last.askAt) || ctx.Err() != nil {
		return last.current()
	}
	answered := c.asking.DoChan(key, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), call.Timeout)
		defer cancel()
		began := time.Now()
		value, err := ask(ctx, last.value)
		next := entry[T]{value: value, askAt: began.Add(c.life * 2 / 3), expires: began.Add(c.life)}
		if err != nil {
			c.log.Warn("GitHub does not confirm who may see the dashboard; if that lasts, this is hidden", "about", key, "error", err)
			next = entry[T]{value: last.value, askAt: time.Now().Add(min(c.life, retryAfter)), expires: last.expires}
		}
		c.entries.Add(key, next)
		return value, err
	})
	select {
	case result := <-answered:
		if result.Err == nil {
			return result.Val.(T), true
		}
	case <-ctx.Done():
	}
	return last.current()
}
