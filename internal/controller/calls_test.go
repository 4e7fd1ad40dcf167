package controller

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ci-bot/internal/call"
)

func TestResultsThatComeTogetherAreTakenTogetherAndWaitForNoSlowOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, began := Concurrent(), time.Now()
		for _, takes := range []time.Duration{50, 51, 54, 200} {
			calls.Go(func() call.Completed { <-time.After(takes * time.Millisecond); return call.Completed{} })
		}
		for _, want := range []string{"3 55ms", "1 200ms"} {
			if got := fmt.Sprint(len(calls.Wait(t.Context(), time.Second)), " ", time.Since(began)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}

func TestACallsPanicReachesItsWorker(t *testing.T) {
	calls := Concurrent()
	calls.Go(func() call.Completed { panic("a fault") })
	defer func() {
		if panicked := fmt.Sprint(recover()); !strings.Contains(panicked, "a fault") {
			t.Error(panicked)
		}
	}()
	calls.Wait(t.Context(), time.Minute)
}
