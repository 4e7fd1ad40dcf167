package ci

import (
	"cmp"
	"slices"
	"strings"

	"ci-bot/internal/commands"
	"ci-bot/internal/matrix"
)

// Interpret reads a command against the config, and returns what its list stands for. If its
// wording keeps it from being obeyed in full, the answer has a refusal and the selection is empty.
// failed says which variants "failed" stands for.
func Interpret(p *matrix.Project, facts Facts, command commands.Command, failed func(*matrix.Variant) bool) (matrix.Selection, Answer) {
	answer := Answer{Verb: command.Verb, Commit: facts.SHA}
	refuse := func(refusal Refusal, detail string) (matrix.Selection, Answer) {
		answer.Refusal, answer.Detail = refusal, detail
		return matrix.Selection{}, answer
	}
	switch command.Verb {
	case commands.Unknown:
		if answer.Instead = command.NearestPhrase; answer.Instead != "" {
			return refuse(NoSuchPhrase, command.Text)
		}
		answer.Instead = string(command.Nearest)
		return refuse(NoSuchVerb, command.Text)
	case commands.OK, commands.Unhold, commands.Merge:
		if stray := strings.Trim(command.Before+" … "+command.Text, " …"); command.Before != "" || command.Text != "" {
			return refuse(Unclear, cmp.Or(stray, "…"))
		}
		return matrix.Selection{}, answer
	case commands.Help, commands.Hold, commands.MergeCancel:
		return matrix.Selection{}, answer
	}

	switch {
	case command.Before != "":
		return refuse(Unclear, command.Before)
	case command.Bracketed && len(command.Words) == 0:
		return refuse(EmptyList, "")
	case command.Verb == commands.Override && len(command.Words) == 0:
		return refuse(NoReason, "")
	}
	selection := p.Resolve(listOf(p, command), failed)
	clauses := clausesOf(p, facts, command, selection)
	var taken commands.Clauses // those that the verb can obey
	if command.Verb == commands.Try {
		taken.Options, clauses.Options = clauses.Options, nil
	} else if command.Verb == commands.Run && clauses.Branch != "" && p.BuildsOnRequest(clauses.Branch) {
		taken.Branch, clauses.Branch = clauses.Branch, ""
		answer.On.Name = taken.Branch
	} else if command.Verb == commands.Run && len(p.Companions) > 0 {
		taken.Pulls, taken.Without, clauses.Pulls, clauses.Without = clauses.Pulls, clauses.Without, nil, nil
	}
	switch {
	case selection.Unclear != nil:
		if selection.Unclear.Name != "" {
			answer.Unknown = []matrix.Unknown{*selection.Unclear}
		}
		return refuse(BadException, "")
	case selection.TookMore && command.More.Clause != "":
		return refuse(Misplaced, command.More.Clause)
	case clauses.Any():
		answer.Clauses, answer.Instead = clauses, respell(command, selection, taken)
		return refuse(Unsupported, "")
	case selection.Excepted != nil && len(selection.Variants)+len(selection.Checks)+len(selection.Unknown) == 0 && !selection.Failed:
		return refuse(NothingLeft, "")
	}
	if command.Verb == commands.Try && (len(selection.Variants) > 0 || len(command.Options) == 0) {
		if checkOptions(p, taken.Options, selection, &answer); answer.Refusal != "" {
			return matrix.Selection{}, answer
		}
	}
	companions := checkCompanions(p, taken, &answer)
	if answer.Refusal != "" {
		return matrix.Selection{}, answer
	}
	if len(selection.Variants) > 0 || selection.Unknown == nil { // a list that matches nothing does nothing
		answer.Companions = companions
	}
	answer.Unknown = selection.Unknown
	return selection, answer
}

func listOf(p *matrix.Project, command commands.Command) matrix.List {
	list := matrix.List{
		Words: command.Words, Bracketed: command.Bracketed, Implied: command.Implied,
		More: command.More.Lines, Bulleted: command.More.Bulleted, Announced: command.More.Announced,
	}
	if e := command.Except; e != nil {
		list.Except, list.ExceptCertain = append([]string{}, e.Words...), e.Certain
	}
	if command.Verb == commands.Override || command.Verb == commands.OverrideCancel {
		list.Checks = overridable(p)
	}
	// In "override edge all machines are down", the list is "edge".
	if command.Verb == commands.Override && !command.Bracketed {
		if i := slices.IndexFunc(command.Words[1:], isKeyword); i >= 0 {
			list.Words = command.Words[:i+1]
		}
	}
	return list
}

func isKeyword(word string) bool {
	return strings.EqualFold(word, "all") || strings.EqualFold(word, "failed")
}

// clausesOf returns the clauses that are plainly part of a command, and not prose after its list.
func clausesOf(p *matrix.Project, facts Facts, command commands.Command, selection matrix.Selection) commands.Clauses {
	if selection.Prose {
		return commands.Clauses{}
	}
	clauses := command.Clauses
	on := clauses.Branch
	isHead := len(on) >= 7 && strings.HasPrefix(facts.SHA, strings.ToLower(on))
	// "run ci [all] on windows" names no branch, but it does not ask for all either.
	isProse := clauses.BranchUnsure && on != facts.Base && !p.Builds(on) && (!selection.All && !selection.Failed || !p.Resembles(on))
	if isHead || isProse {
		clauses.Branch, clauses.BranchUnsure = "", false
	}
	return clauses
}

// respell spells a command with its list, its exceptions and only these clauses.
func respell(command commands.Command, selection matrix.Selection, clauses commands.Clauses) string {
	bare := commands.Command{Verb: command.Verb, Clauses: clauses}
	if len(command.Words) > 0 {
		bare.Words, bare.Bracketed = selection.Names, len(selection.Names) > 0
		if selection.Unknown != nil {
			bare.Words, bare.Bracketed = command.Words, true
		}
	}
	if selection.Exceptions != nil {
		bare.Except = &commands.Exception{Words: selection.Exceptions}
	}
	return bare.String()
}
