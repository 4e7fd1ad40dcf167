package github_test

import (
	"testing"
	"time"
)

func TestThe181stStatusInAMinuteBeginsALimit(t *testing.T) {
	f := setUp(t)
	post := "POST " + repo + "/statuses/" + f.Branch("master")
	for range 180 {
		f.call(201, post, `{"state":"pending"}`)
	}
	f.call(403, post, `{"state":"pending"}`)
	f.call(403, "GET /user", "")
	f.advance(time.Minute)
	f.call(201, post, `{"state":"pending"}`)
}
