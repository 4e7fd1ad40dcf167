package report

import (
	"fmt"
	"strings"

	"ci-bot/internal/ci"
	"ci-bot/internal/commands"
)

// Misworded says why a command was refused for its wording, and what to type.
// It is empty for any other answer.
func (w Writer) Misworded(a ci.Answer) string {
	switch a.Refusal {
	case ci.NoSuchVerb:
		return "Nothing was done: " + code(a.Detail) + " is not a command. Did you mean " + w.typed(a.Instead) + "? For all commands, comment " + w.typed("help") + "."
	case ci.NoSuchPhrase:
		return "Nothing was done: " + code(a.Detail) + " fits none of this project's phrases. The nearest is " + code(a.Instead) + ". For what each means, comment " + w.typed("help") + "."
	case ci.EmptyList:
		return "Nothing was done: the list is empty. Name some jobs, or leave out the brackets to mean all."
	case ci.NothingLeft:
		return "Nothing was done: the exceptions leave nothing of the list."
	case ci.BadException:
		return w.badException(a)
	case ci.Misplaced:
		return "Nothing was done: " + code(a.Detail) + " cannot stand among the names below a command. Write all on one line, as in " +
			w.typed(string(a.Verb)+" [all] except ["+w.Project.Jobs[0].Name+"]") + "."
	case ci.Unsupported:
		return w.unsupported(a)
	case ci.Unclear:
		return w.unclear(a)
	}
	return w.badOptions(a) + w.badCompanion(a)
}

// typed shows a command as it is to be typed, with the customary "ci" after "run".
func (w Writer) typed(words string) string {
	if rest, ok := strings.CutPrefix(words, string(commands.Run)); ok {
		words = "run ci" + rest
	}
	return code(w.command(words))
}

func (w Writer) badException(a ci.Answer) string {
	why := "no name follows the exception"
	if a.Unknown != nil {
		why = "among the exceptions, no job or variant matches " + unknownName(a.Unknown[0])
	}
	example := string(a.Verb) + " [all] except [" + w.Project.Jobs[0].Name + "]"
	if a.Verb == commands.Override {
		example += " REASON"
	}
	return "Nothing was done: " + why + ". Put what is to be left out in brackets, as in " + w.typed(example) + "."
}

func (w Writer) unsupported(a ci.Answer) string {
	var whys []string
	if options := a.Clauses.Options; options != nil && a.Verb == commands.Run && w.Project.JobsWithOptions() != nil {
		list, _, _ := strings.Cut(strings.TrimPrefix(a.Instead, string(commands.Run)), " with")
		whys = append(whys, "A run that counts takes no options. For a trial, comment "+
			w.typed(string(commands.Try)+list+" "+commands.Clauses{Options: options}.Spell())+".")
	} else if options != nil {
		whys = append(whys, codeList(options)+" cannot be set by a comment, as flags and parameters come from the config.")
	}
	if a.On.Name != "" && len(a.Clauses.Pulls)+len(a.Clauses.Without) > 0 {
		whys = append(whys, "A branch is built with no companion.")
		a.Clauses.Pulls, a.Clauses.Without = nil, nil
	}
	if len(w.Project.Companions) > 0 && len(a.Clauses.Pulls)+len(a.Clauses.Without) > 0 {
		whys = append(whys, "Only `run` sets or drops a companion, which then holds for trials too.")
		a.Clauses.Pulls, a.Clauses.Without = nil, nil
	}
	if pulls := a.Clauses.Pulls; pulls != nil {
		whys = append(whys, codeList(pulls)+" cannot be included, as a build never takes in another pull request.")
	}
	if without := a.Clauses.Without; without != nil {
		whys = append(whys, code("without "+strings.Join(without, " "))+" cannot be obeyed, as a build includes no other repository. To leave out variants, use `except`.")
	}
	if branch := a.Clauses.Branch; branch != "" && a.Verb == commands.Run {
		whys = append(whys, w.whyNotOn(branch)+" To pick jobs, name them in brackets.")
	} else if branch != "" {
		whys = append(whys, code("on "+branch)+" cannot be obeyed, as only `run` can be for a branch. To pick jobs, name them in brackets.")
	}
	return "Nothing was done. " + strings.Join(whys, " ") + " To go ahead without that, comment " + w.typed(a.Instead) + "."
}

func codeList[T fmt.Stringer](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = item.String()
	}
	return code(strings.Join(words, " "))
}

func (w Writer) unclear(a ci.Answer) string {
	verb, again := code(string(a.Verb)), commandWithCommit(a)
	if a.Verb == commands.Unhold {
		again = string(a.Verb)
	}
	text := "Nothing was done: " + code(a.Detail) + " beside " + verb + " is not understood. This command must be the whole of its sentence, " +
		"which runs on into the next line unless that is blank. If you mean it, comment " + w.typed(again) + " by itself."
	if a.Verb == commands.Merge {
		text += " To stop a merge, comment " + w.typed("merge cancel") + " or " + w.typed("hold") + "."
	}
	return text
}
