package jenkins

import (
	"context"
	"strconv"
	"strings"

	"ci-bot/internal/call"
)

// KeepAll is the value of a limit that is not set.
const KeepAll = -1

// Discarder holds the limits by count of "Discard old builds". As each build
// ends, Jenkins keeps that many of the highest build numbers, and their artifacts.
type Discarder struct{ NumToKeep, ArtifactNumToKeep int }

// Discarder reads a job's limits. It takes the permission Job/ExtendedRead.
func (c *Client) Discarder(ctx context.Context, job string) (Discarder, error) {
	root, err := c.configXML(ctx, job, "its config.xml")
	if err != nil {
		return Discarder{}, err
	}
	if own := root.child("properties").child("jenkins.model.BuildDiscarderProperty"); own.exists() {
		return lowestLimits(own.child("strategy"))
	}
	// Old jobs use this field, and a multibranch project puts its own limits there.
	return lowestLimits(root.child("logRotator"))
}

// BranchDiscarder reads the limits that a multibranch project gives to the job
// of a branch or pull request, until its Jenkinsfile sets others. Of several
// sources, it gives the lowest. It takes the permission Job/ExtendedRead.
func (c *Client) BranchDiscarder(ctx context.Context, project, ref string) (Discarder, error) {
	root, err := c.configXML(ctx, project, "the config.xml of "+project)
	if err != nil {
		return Discarder{}, err
	}
	sources, err := branchSources(root)
	if err != nil {
		return Discarder{}, err
	}
	var rotators []element
	for _, source := range sources {
		for _, property := range branchProperties(source.child("strategy"), ref).all("jenkins.branch.BuildRetentionBranchProperty") {
			rotators = append(rotators, property.child("buildDiscarder"))
		}
	}
	return lowestLimits(rotators...)
}

func lowestLimits(rotators ...element) (Discarder, error) {
	d := Discarder{KeepAll, KeepAll}
	for _, rotator := range rotators {
		if rotator.Class != "" && rotator.Class != "hudson.tasks.LogRotator" {
			return Discarder{}, &call.Failure{Reason: "It uses a plugin's strategy, " + simpleName(rotator.Class)}
		}
		d.NumToKeep = lowerLimit(d.NumToKeep, rotator.child("numToKeep"))
		d.ArtifactNumToKeep = lowerLimit(d.ArtifactNumToKeep, rotator.child("artifactNumToKeep"))
	}
	return d, nil
}

// lowerLimit takes a field that is missing or negative as no limit.
func lowerLimit(limit int, field element) int {
	if n, err := strconv.Atoi(strings.TrimSpace(field.Text)); err == nil && n >= 0 && (limit == KeepAll || n < limit) {
		return n
	}
	return limit
}
