package examine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/diagnose"
	"ci-bot/internal/jenkins"
)

// maxTestNames is how many names Report.Tests holds.
const maxTestNames = 10

// failedTests is what has been read of one build's JUnit report.
type failedTests struct {
	listed   []diagnose.FailedTest
	unlisted int
	// unmatched holds the failed tests of the log that no failure in the report accounts for.
	unmatched []diagnose.FailedTest
}

// addTests fills in a build's failed tests, from its JUnit report or, if that has none, from its log. It lists the
// first few, up to most, and reports whether all that Jenkins has could be read.
func (x *explainer) addTests(ctx context.Context, id jenkins.BuildID, finding diagnose.Finding, most int, report *ci.Report) (whole bool) {
	tests := failedTests{unmatched: slices.Clone(finding.Tests)}
	err := x.readTests(ctx, id, most, &tests)
	if err != nil {
		x.noteSetback(err)
	}
	if len(tests.listed) == 0 {
		listed := slices.Clone(finding.Tests[:min(len(finding.Tests), most)])
		tests = failedTests{listed: listed, unlisted: finding.FailedTests - len(listed)}
	}

	// A matrix build's runs can each fail one test in the same way.
	slices.SortFunc(tests.listed, func(a, b diagnose.FailedTest) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Signature, b.Signature))
	})
	tests.listed = slices.CompactFunc(tests.listed, func(a, b diagnose.FailedTest) bool { return a.Signature == b.Signature })
	for _, test := range tests.listed {
		report.TestFailures = append(report.TestFailures, ci.TestFailure{Name: test.Name, Cause: test.Cause, Signature: test.Signature})
		if len(report.Tests) < maxTestNames && !slices.Contains(report.Tests, test.Name) {
			report.Tests = append(report.Tests, test.Name)
		}
	}
	report.FailedTests = len(tests.listed) + tests.unlisted

	switch {
	case report.OtherError || len(tests.listed) == 0:
	case len(tests.unmatched) > 0 && tests.unlisted == 0: // a runner that wrote no report has failed too
		report.OtherError, report.Cause, report.Signature = true, headline(tests.unmatched[0]), tests.unmatched[0].Signature
	case report.Signature == "":
		report.Cause, report.Signature = headline(tests.listed[0]), tests.listed[0].Signature
	}
	return err == nil
}

func headline(test diagnose.FailedTest) string {
	if test.Cause == "" {
		return test.Name + " failed"
	}
	return test.Name + ": " + test.Cause
}

// readTests streams a build's JUnit report, if it has one.
func (x *explainer) readTests(ctx context.Context, id jenkins.BuildID, most int, tests *failedTests) error {
	var silent []jenkins.TestCase // failures that give their reason only in their output, as ctest's do
	err := x.jenkins.TestResults(ctx, id, func(test jenkins.TestCase) {
		switch {
		case test.Status != jenkins.TestFailed:
		case test.Configuration != "" && x.isListed(jenkins.BuildID{Job: id.Job, Number: id.Number, Configuration: test.Configuration}):
		case len(tests.listed)+len(silent) == most:
			tests.unlisted++
		case strings.TrimSpace(test.StackTrace) == "" && isOneWord(test.Message) && len(test.Name) < maxSilentText:
			test.StackTrace = ""
			silent = append(silent, test)
		default:
			tests.add(test, test.StackTrace)
		}
	})
	if call.Is(err, call.Missing) {
		return nil
	}
	for _, test := range silent {
		var output string
		if err == nil {
			output, err = x.jenkins.TestOutput(ctx, id, test)
		}
		tests.add(test, output)
	}
	return err
}

// maxSilentText bounds the name and the message of a case that is kept until its output has been read.
const maxSilentText = 1000

func isOneWord(text string) bool { return len(text) < maxSilentText && len(strings.Fields(text)) <= 1 }

func (t *failedTests) add(test jenkins.TestCase, output string) {
	t.listed = append(t.listed, diagnose.Test(test.Name, test.Message, output))

	// A log and a report spell a test's class and arguments differently, so only its own name is compared. A test that
	// is a program, as ctest's are, prints the names of the cases in it.
	name := test.Name
	if i := strings.IndexAny(name, "[("); i > 0 {
		name = name[:i]
	}
	name = name[strings.LastIndex(name, ".")+1:]
	t.unmatched = slices.DeleteFunc(t.unmatched, func(inLog diagnose.FailedTest) bool {
		return holdsWord(inLog.Name, name) || holdsWord(output, inLog.Name)
	})
}

// holdsWord reports whether text holds word, other than as a part of a longer name.
func holdsWord(text, word string) bool {
	inName := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	for from := 0; word != ""; from++ {
		i := strings.Index(text[from:], word)
		if i < 0 {
			break
		}
		if from += i; !inName(from-1) && !inName(from+len(word)) {
			return true
		}
	}
	return false
}
