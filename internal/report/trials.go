package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
)

// maxTrials is the room for trials in the summary, in bytes.
const maxTrials = 10_000

// trials sets each trial's result and sizes beside those of its variant's real run, the latest trial first.
func (w Writer) trials(s ci.State) string {
	trials := s.Trials(ci.TryOptions)
	if len(trials) == 0 {
		return ""
	}
	// An edit for each start of many builds would use up GitHub's quota.
	many := len(trials) > maxUnbatchedRuns
	var results, sizes, more string
	for i, r := range slices.Backward(trials) {
		v := w.Project.Variant(r.Variant)
		if v == nil {
			continue
		}
		counted, label := s.Current(v), "| "+code(r.Variant)+" | "+TrialOptions(r)+" | "
		result := label + code(r.By) + " | " + w.trialResult(r, many) + " | " + realResult(counted) + " |\n"
		size := w.trialSizes(label, r, counted)
		if len(results)+len(sizes)+len(result)+len(size) > maxTrials {
			more = fmt.Sprintf("\n%d earlier trials do not fit here.\n", i+1)
			break
		}
		results, sizes = results+result, sizes+size
	}
	text := "\n#### Trials\n\nTrials do not count towards the gate.\n\n| Variant | With | By | Trial | Real run |\n|---|---|---|---|---|\n" + results
	if sizes != "" {
		text += "\n| Variant | With | Artifact | Trial | Real run | Change |\n|---|---|---|--:|--:|--:|\n" + sizes
	}
	return text + more
}

// TrialOptions shows a trial's options, in Markdown.
func TrialOptions(r *ci.Run) string {
	options := make([]string, len(r.Trial.Options))
	for i, option := range r.Trial.Options {
		options[i] = code(option.String())
	}
	return strings.Join(options, " ")
}

func (w Writer) trialResult(r *ci.Run, brief bool) string {
	if brief && r.Wanted() && !waitsForPerson(r) && !r.InTrouble() {
		return signs[Pending] + " Under way"
	}
	state, text := Describe(r)
	text = signs[state] + " " + escapeProse(text)
	if r.Outcome == build.Failed && r.Report != nil && !r.BrokeRule() && r.Report.Headline() != "" {
		text += w.quoteLogLine(r.Report.Headline())
	}
	if r.Number != 0 {
		text += fmt.Sprintf(" ([build %d](<%s>))", r.Number, w.link(r))
	}
	return text
}

// realResult says in a word how the run that counts stands. The summary's table has the rest.
func realResult(r *ci.Run) string {
	if r == nil {
		return "⚪ Not run"
	}
	state, _ := Describe(r)
	return signs[state] + " " + map[State]string{Success: "Passed", Pending: "Not ended", Error: "No result", Failure: "Failed"}[state]
}

// trialSizes returns a row for each of a trial's artifacts, which starts with label.
func (w Writer) trialSizes(label string, trial, counted *ci.Run) (rows string) {
	if trial.Report == nil {
		return ""
	}
	known := map[string]int64{}
	if counted != nil && counted.Report != nil {
		for _, size := range counted.Report.Sizes {
			known[size.Path] = size.Bytes
		}
	}
	for _, size := range trial.Report.Sizes {
		other, change := "not measured", ""
		if size.Base = known[size.Path]; size.Base > 0 {
			other, change = config.Size(size.Base).String(), size.Change()
		}
		rows += fmt.Sprintf("%s%s | %s | %s | %s |\n", label, w.artifactName(trial.Report, size.Path), config.Size(size.Bytes), other, change)
	}
	return rows
}

// trialEffect is effect for trials.
func trialEffect(item ci.Item, list string) string {
	if item.Effect == ci.Triggered {
		return "Started as a trial, which does not count : " + list
	}
	return effect(item, "the trial of "+list)
}

// typedFlag matches a CMake flag with a type, such as -DUSE_X:BOOL=OFF. Its groups are what stands round the type.
var typedFlag = regexp.MustCompile(`^(-D\w+):\w+(=.*)`)

// badOptions says why a try command's options were refused, and what is allowed. It is empty for any other answer.
func (w Writer) badOptions(a ci.Answer) string {
	const nothing = "Nothing was started: "
	switch a.Refusal {
	case ci.NoOptions:
		return nothing + "`try` needs an option. To repeat what failed, comment " + w.typed("run [failed]") + ". " + w.allowedOptions()
	case ci.OptionNotAllowed:
		if m := typedFlag.FindStringSubmatch(a.Detail); m != nil {
			return nothing + code(a.Detail) + " has a type. Leave that out, as in " + code(m[1]+m[2]) + ". " + w.allowedOptions()
		}
		return nothing + code(a.Job) + " does not take " + code(a.Detail) + ". " + w.allowedOptions()
	case ci.BadOptionValue:
		return nothing + code(a.Detail) + " needs a value of 1 to 200 letters, digits and `_ . , : / + * -` that does not begin with `-`."
	case ci.RepeatedOption:
		return nothing + code(a.Detail) + " sets what an earlier option has set. Give each option once."
	case ci.TooManyOptions:
		return fmt.Sprintf("%sa trial may have %d options at most.", nothing, ci.MaxOptions)
	}
	return ""
}

// allowedOptions says which jobs take which options.
func (w Writer) allowedOptions() string {
	var lists []string
	jobs := map[string][]string{}
	for _, job := range w.Project.JobsWithOptions() {
		list := joinAtMost(each(optionForms(w.Project.OptionsOf(job)), code), 20)
		if jobs[list] == nil {
			lists = append(lists, list)
		}
		jobs[list] = append(jobs[list], code(job.Name))
	}
	if lists == nil {
		return "This project's config allows no options."
	}
	for i, list := range lists {
		if len(jobs[list]) == len(w.Project.Jobs) {
			lists[i] += " for every job"
		} else {
			lists[i] += " for " + joinAtMost(jobs[list], 10)
		}
	}
	return "A trial may set " + strings.Join(lists[:min(len(lists), 5)], "; ") + "."
}

// optionForms spells each option as it is to be typed.
func optionForms(o config.Options) (forms []string) {
	for _, pattern := range o.CMake {
		forms = append(forms, "-D"+pattern+"=VALUE")
	}
	for _, name := range o.Parameters.Keys() {
		forms = append(forms, name+"=VALUE")
	}
	return forms
}

// tryUsage returns the help's row for try, if any job has options.
func (w Writer) tryUsage() (rows [][2]string) {
	if jobs := w.Project.JobsWithOptions(); jobs != nil {
		rows = append(rows, [2]string{"try [" + jobs[0].Name + "] with OPTIONS", "start a trial, which does not count. " + w.allowedOptions()})
	}
	return rows
}
