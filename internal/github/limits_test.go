package github

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"ci-bot/internal/call"
)

// direct is a transport that takes a tenth of a second, and no network.
type direct http.HandlerFunc

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	time.Sleep(100 * time.Millisecond)
	answer := httptest.NewRecorder()
	d(answer, r)
	return answer.Result(), nil
}

// onFakeClock runs a test of a limiter, in which sleeping takes no time.
func onFakeClock(t *testing.T, github direct, test func(*testing.T, *limiter)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, newLimiter(github, &localPauses{until: map[string]time.Time{}}, ""))
	})
}

// pauseAfter sends a request, and says for how long none will follow.
func pauseAfter(t *testing.T, l *limiter, method string) time.Duration {
	if response, err := l.RoundTrip(httptest.NewRequest(method, "/", nil)); err == nil {
		defer response.Body.Close()
	} else if !call.Is(err, call.NotDone) {
		t.Error(err)
	}
	until, _ := l.pauses.PausedUntil(t.Context(), "") // which cannot fail
	return max(time.Until(until), 0)
}

// refusingWrites is a secondary limit on new content that names no end.
func refusingWrites(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		w.WriteHeader(http.StatusTooManyRequests)
	}
}

func setQuota(w http.ResponseWriter, limit, remaining int, reset time.Time) {
	w.Header().Set("X-RateLimit-Limit", strconv.Itoa(limit))
	w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(remaining))
	w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(reset.Unix(), 10))
}

func TestRequestsRefusedTogetherCountOnce(t *testing.T) {
	onFakeClock(t, refusingWrites, func(t *testing.T, l *limiter) {
		var writes sync.WaitGroup
		for range 8 {
			writes.Go(func() { pauseAfter(t, l, http.MethodPost) })
		}
		writes.Wait()
		if pause := pauseAfter(t, l, http.MethodPost); pause != time.Minute {
			t.Error(pause)
		}
	})
}

func TestALimitOnWritesIsBackedOffFromThoughReadsSucceed(t *testing.T) {
	onFakeClock(t, refusingWrites, func(t *testing.T, l *limiter) {
		for _, minutes := range []time.Duration{1, 2, 4, 8, 16, 16} {
			pauseAfter(t, l, http.MethodGet)
			pause := pauseAfter(t, l, http.MethodPost)
			if pause != minutes*time.Minute {
				t.Fatalf("%v, not %d minutes", pause, minutes)
			}
			time.Sleep(pause)
		}
		time.Sleep(time.Hour)
		if pause := pauseAfter(t, l, http.MethodPost); pause != time.Minute {
			t.Errorf("after a quiet hour: %v", pause)
		}
	})
}

func TestTheResetIsOnGitHubsClock(t *testing.T) {
	for _, skew := range []time.Duration{-time.Hour, 0, time.Hour} {
		onFakeClock(t, func(w http.ResponseWriter, _ *http.Request) {
			now := time.Now().Add(skew)
			w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
			setQuota(w, 5000, 0, now.Add(5*time.Minute))
			w.WriteHeader(http.StatusForbidden)
		}, func(t *testing.T, l *limiter) {
			if pause := pauseAfter(t, l, http.MethodGet); pause != 5*time.Minute+time.Second {
				t.Errorf("%v ahead: a pause of %v", skew, pause)
			}
		})
	}
}

func TestASpentQuotaWithNoResetIsBackedOffFrom(t *testing.T) {
	onFakeClock(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.WriteHeader(http.StatusForbidden)
	}, func(t *testing.T, l *limiter) {
		if pause := pauseAfter(t, l, http.MethodGet); pause != time.Minute {
			t.Error(pause)
		}
	})
}

func TestARefusedTokenIsNotHeldToTheAnonymousQuota(t *testing.T) {
	onFakeClock(t, func(w http.ResponseWriter, _ *http.Request) {
		setQuota(w, 60, 0, time.Now().Add(time.Hour))
		w.WriteHeader(http.StatusUnauthorized)
	}, func(t *testing.T, l *limiter) {
		if pause := pauseAfter(t, l, http.MethodGet); pause != 0 || l.quota != (Quota{}) {
			t.Error(pause, l.quota)
		}
	})
}

func TestAnAnswerWithNoQuotaLeavesItScarce(t *testing.T) {
	onFakeClock(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			setQuota(w, 5000, 10, time.Now().Add(time.Hour))
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}, func(t *testing.T, l *limiter) {
		pauseAfter(t, l, http.MethodGet)
		if pauseAfter(t, l, http.MethodPost); l.quota.Limit == 0 {
			t.Error("the quota is forgotten")
		}
	})
}
