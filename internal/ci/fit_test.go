package ci_test

import "testing"

func TestAJobThatWouldBuildSomethingElseGetsAnErrorAndNoBuild(t *testing.T) {
	const mode = "parameters: {MODE: full}\n" + oneJob
	for name, c := range map[string]struct {
		spec, variant string
		declare       func(*story)
		names         string
	}{
		"it lacks the commit":             {oneJob, "unit", func(s *story) { s.declares("CI_BOT_RUN") }, "HEAD_SHA"},
		"it lacks a configured parameter": {mode, "unit", func(s *story) { s.declares("HEAD_SHA") }, "MODE"},
		"it lacks the CMake flags":        {"cmake: {FAST: on}\n" + oneJob, "unit", func(s *story) { s.declares("HEAD_SHA") }, "CMAKE_ARGS"},
		"it lacks several":                {mode, "unit", func(s *story) { s.declares() }, "MODE, HEAD_SHA"},
		"it cannot tell the variant from another": {linkAxis + "jobs: [{name: unit, matrix: {link: [shared, static]}}]", "unit/static",
			func(s *story) { s.declares("HEAD_SHA") }, "CI_BOT_VARIANT"},
		"a choice cannot take the value":          {mode, "unit", func(s *story) { s.declares("HEAD_SHA"); s.alsoDeclaresChoice("MODE", "quick") }, `"full"`},
		"a boolean cannot take the value":         {mode, "unit", func(s *story) { s.declares("HEAD_SHA"); s.alsoDeclaresBoolean("MODE") }, `"full"`},
		"a new multibranch job has no parameters": {"parameters: {MODE: full}\n" + multibranchJob, "unit", func(s *story) { s.declares() }, "Jenkinsfile"},
		"it is missing":                           {oneJob, "unit", func(s *story) { s.jenkins.jobsMissing = true }, "404"},
		"it is disabled":                          {oneJob, "unit", func(s *story) { s.jenkins.jobsDisabled = true }, "disabled"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, c.spec)
			c.declare(s)
			s.open().wantStatus(c.variant, errored, c.names)
			s.wantBuilds(0)
		})
	}
}

func TestAJobMayTakeTheCommitUnderANameOfItsOwn(t *testing.T) {
	s := newStory(t, "parameters: {GIT_REFERENCE: '{sha}'}\n"+oneJob)
	s.declares("GIT_REFERENCE")
	want(t, "GIT_REFERENCE", s.open().build("unit").parameter("GIT_REFERENCE"), sha(1))
}

func TestJenkinsIsSentOnlyTheParametersThatTheJobDeclares(t *testing.T) {
	s := newStory(t, "parameters: {MODE: full, FAST: 'true'}\n"+oneJob)
	s.declares("HEAD_SHA", "PR_NUMBER", "UNRELATED")
	s.alsoDeclaresChoice("MODE", "quick", "full")
	s.alsoDeclaresBoolean("FAST")
	want(t, "parameters", s.open().build("unit").parameterNames(), "FAST HEAD_SHA MODE PR_NUMBER")
}
