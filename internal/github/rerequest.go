package github

import "regexp"

// Rerequest says that somebody pressed Re-run. In its Event, only the repository of Subject is set.
type Rerequest struct {
	DeliveryID, By, SHA string
	AppID               int64 // of the App whose checks they are
	// Name, Pull and Run are those of the check run, and are zero if the press was for the whole suite.
	Name string
	Pull int
	Run  string
}

// checkPayload is a check run or a check suite.
type checkPayload struct {
	Name       string `json:"name"`
	SHA        string `json:"head_sha"`
	ExternalID string `json:"external_id"`
	App        struct {
		ID int64 `json:"id"`
	} `json:"app"`
}

// deliveryID is what may stand in a comment's id, and so in the marker of its reply.
var deliveryID = regexp.MustCompile(`^[0-9A-Za-z]+(-[0-9A-Za-z]+)*$`)

func (p payload) checkRun() (Event, error) {
	if run, ours := parseExternalID(p.CheckRun.ExternalID); ours && p.Action == "rerequested" {
		return p.rerequest(Rerequest{SHA: p.CheckRun.SHA, AppID: p.CheckRun.App.ID, Name: p.CheckRun.Name, Pull: run.Pull, Run: run.Run})
	}
	return p.check(Check{SHA: p.CheckRun.SHA, Name: p.CheckRun.Name})
}

func (p payload) checkSuite() (Event, error) {
	if p.Action != "rerequested" {
		return Event{}, nil
	}
	return p.rerequest(Rerequest{SHA: p.CheckSuite.SHA, AppID: p.CheckSuite.App.ID})
}

func (p payload) rerequest(press Rerequest) (Event, error) {
	if press.By = p.Sender.Login; press.By == "" || !commitID.MatchString(press.SHA) {
		return Event{}, errIncomplete
	}
	return Event{Rerequest: &press}, nil
}
