package doctor

import (
	"context"

	"ci-bot/internal/config"
)

// appPermissions checks what the App's installation may do. Reading Checks is tried by checkRuns.
func (v *checker) appPermissions(ctx context.Context) {
	const topic = "GitHub rights"
	in, err := v.GitHub.Installation(ctx, v.project.Repository)
	if err != nil {
		v.unchecked(topic, err.Error(), "in the settings of the App's installation, "+neededPermissions)
		return
	}
	v.installation = &in
	var missing []string
	need := func(key, access, name string) {
		if has := in.Permissions[key]; has != access && has != "write" {
			missing = append(missing, name+" ("+access+")")
		}
	}
	need("statuses", "write", "Commit statuses")
	need("issues", "write", "Issues")
	need("pull_requests", "write", "Pull requests")
	need("contents", "read", "Contents")
	if v.project.Statuses == config.StatusesChecks {
		need("checks", "write", "Checks")
	}
	if len(v.project.Access.Teams()) > 0 {
		need("members", "read", "Members")
	}
	enough := v.login + " has the permissions that this project needs"
	switch {
	case len(missing) > 0:
		v.problem(topic, v.login+" lacks the permissions "+list(missing), "add them in the App's settings, and have an owner accept them for the installation")
	case in.Permissions["contents"] != "write":
		v.ok(topic, enough+", but cannot merge without Contents (write)")
	case in.Permissions["workflows"] != "write":
		v.ok(topic, enough+"; without Workflows (write), GitHub can refuse to merge a change of a workflow")
	default:
		v.ok(topic, enough)
	}
}
