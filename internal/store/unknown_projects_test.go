package store

import (
	"testing"
	"time"
)

func TestWorkOnAnUnknownProjectIsPutOffBrieflyAtFirst(t *testing.T) {
	var unknown UnknownProjects
	delay := func(repository string, after time.Duration) time.Duration {
		return unknown.RetryAt(repository, noon.Add(after)).Sub(noon.Add(after))
	}
	same(t, 250*time.Millisecond, delay("a/b", 0))
	same(t, 3*time.Second, delay("a/b", time.Minute))
	same(t, time.Minute, delay("a/b", time.Hour))
	same(t, 250*time.Millisecond, delay("a/c", time.Hour))
}
