package doctor

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"ci-bot/internal/config"
	"ci-bot/internal/jenkins"
	"ci-bot/internal/matrix"
)

// parameterTypes checks that no plugin changes or refuses a value that ci-bot sends to a job.
func (v *checker) parameterTypes(ctx context.Context, path string, variants []*matrix.Variant) {
	topic := "job " + path
	filtering, err := v.Jenkins.FilteringParameters(ctx, path)
	if err != nil {
		v.unchecked(topic, "the types of its parameters: "+err.Error(), tryAgain)
		return
	}
	sound := true
	for _, p := range filtering {
		values := v.valuesSent(p.Name, variants)
		if len(values) == 0 {
			continue
		}
		sound = false
		const extendedChoice = "it is an Extended Choice, which empties any value that it does not list"
		whether := fmt.Sprintf("whether parameter %s takes %s: ", p.Name, list(values))
		switch {
		case p.Type == jenkins.ExtendedChoice && slices.ContainsFunc(values, cannotBeListed):
			v.problem(topic, "parameter "+p.Name+" gets ever new values, and "+extendedChoice, "make it a string parameter")
		case p.Type == jenkins.ExtendedChoice:
			v.unchecked(topic, whether+extendedChoice, "see that it lists each value, or make it a string parameter")
		case p.Type == jenkins.GitParameter:
			v.unchecked(topic, whether+"it is a Git Parameter, which refuses a value that it does not list, and replaces an empty one with its default",
				"try such a value in Jenkins, or make it a string parameter")
		default:
			v.unchecked(topic, whether+"its type, "+p.Type+", may change or refuse a value", "try such a value in Jenkins, or make it a string parameter")
		}
	}
	if sound {
		v.ok(topic, "the types of its parameters pass on what ci-bot sends")
	}
}

// runID stands for the value of CI_BOT_RUN.
const runID = "each run's id"

// valuesSent lists what the variants send as a parameter, quoted, with the
// placeholders of a commit or a pull request left open.
func (v *checker) valuesSent(name string, variants []*matrix.Variant) (values []string) {
	if name == config.ParamRun {
		return []string{runID}
	}
	for _, variant := range variants {
		if value, sent := variant.Parameters(v.target())[name]; sent {
			values = append(values, strconv.Quote(value))
		}
	}
	return values
}

// cannotBeListed reports whether a value is new with each run, commit or pull request.
func cannotBeListed(value string) bool {
	return value == runID || slices.ContainsFunc(openPlaceholder.FindAllString(value, -1), func(placeholder string) bool { return placeholder != "{base}" })
}
