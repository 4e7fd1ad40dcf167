package jenkins

import (
	"testing"

	standin "ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

func TestAPipelineOnAMachineIsListedOnceWithItsCauses(t *testing.T) {
	jenkins, c := withJob(t, standin.Job{Parameters: standin.Strings("A")})
	jenkins.Trigger("x", "someone", map[string]string{"A": "1"})
	active := testenv.Must(c.UnderWay(t.Context(), true))(t)
	if len(active) != 1 || !active[0].Others || active[0].Parameters["A"] != "1" {
		t.Errorf("%+v", active)
	}
}
