package ci

import (
	"regexp"
	"slices"
	"strings"

	"ci-bot/internal/commands"
	"ci-bot/internal/config"
	"ci-bot/internal/matrix"
)

// The refusals of a try command's options. Answer.Detail is the option at fault.
const (
	NoOptions        Refusal = "no options"
	OptionNotAllowed Refusal = "option" // Answer.Job is a job that does not take it
	BadOptionValue   Refusal = "value"
	RepeatedOption   Refusal = "repeated" // an earlier option sets the same thing to another value
	TooManyOptions   Refusal = "options"
)

// MaxOptions is how many options one command may have.
const MaxOptions = 20

// Options are the only text of a comment that reaches Jenkins, where a shell may expand it.
var (
	flagNameForm    = regexp.MustCompile(`^\w{1,200}$`)
	optionValueForm = regexp.MustCompile(`^[\w.,:/+*][\w.,:/+*-]{0,199}$`)
)

// checkOptions refuses a try command in its answer, unless every selected variant takes every option.
func checkOptions(p *matrix.Project, options []commands.Option, selection matrix.Selection, answer *Answer) {
	switch {
	case len(options) == 0:
		answer.Refusal = NoOptions
		return
	case len(options) > MaxOptions:
		answer.Refusal = TooManyOptions
		return
	}
	for _, v := range selection.Startable() {
		allowed, values := p.OptionsOf(v.Job), map[string]string{}
		for _, option := range options {
			target, ok := targetOf(allowed, option)
			switch earlier, repeated := values[target]; {
			case !ok:
				answer.Refusal, answer.Job = OptionNotAllowed, v.Job.Name
			case !optionValueForm.MatchString(option.Value):
				answer.Refusal = BadOptionValue
			case repeated && earlier != option.Value:
				answer.Refusal = RepeatedOption
			default:
				values[target] = option.Value
				continue
			}
			answer.Detail = option.String()
			return
		}
	}
}

// targetOf returns what an option sets, which is a parameter or "-DNAME", and whether that is allowed.
func targetOf(allowed config.Options, option commands.Option) (target string, ok bool) {
	if option.Flag {
		return "-D" + option.Name, flagNameForm.MatchString(option.Name) && allowed.AllowsFlag(option.Name)
	}
	return allowed.Parameter(option.Name)
}

// OptionParameters returns the parameters of a variant that these options set, with their new values. A flag takes
// the place of the config's flag for the same variable. It reports false if the variant does not take an option.
func OptionParameters(p *matrix.Project, v *matrix.Variant, target matrix.Target, options []commands.Option) (set map[string]string, ok bool) {
	set, allowed := map[string]string{}, p.OptionsOf(v.Job)
	args := strings.Fields(v.Parameters(target)[config.ParamCMakeArgs])
	for _, option := range options {
		name, ok := targetOf(allowed, option)
		switch {
		case !ok:
			return nil, false
		case option.Flag:
			args = slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, name+"=") || strings.HasPrefix(arg, name+":") })
			args = append(args, option.String())
			set[config.ParamCMakeArgs] = strings.Join(args, " ")
		default:
			set[name] = option.Value
		}
	}
	return set, true
}
