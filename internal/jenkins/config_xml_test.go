package jenkins

import (
	"encoding/xml"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	standin "ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

// These are shapes of config.xml that the stand-in does not write.
func TestDiscarderInEachShape(t *testing.T) {
	property := func(class, fields string) string {
		return `<properties><jenkins.model.BuildDiscarderProperty><strategy class="` + class + `">` + fields +
			"</strategy></jenkins.model.BuildDiscarderProperty></properties>"
	}
	read := func(settings string) (Discarder, error) {
		address := host(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "<?xml version='1.1' encoding='UTF-8'?>\r\n<project>"+settings+"</project>")
		}))
		return testenv.Must(New(address, "robot", "token"))(t).Discarder(t.Context(), "unit")
	}
	for settings, want := range map[string]Discarder{
		"<logRotator>\r\n  <daysToKeep>-1</daysToKeep>\r\n  <numToKeep>7</numToKeep>\r\n</logRotator>":           {7, KeepAll},
		property("hudson.tasks.LogRotator", "<numToKeep>-1</numToKeep><artifactNumToKeep>0</artifactNumToKeep>"): {KeepAll, 0},
		"<publishers><archiver><numToKeep>2</numToKeep></archiver></publishers>":                                 {KeepAll, KeepAll},
	} {
		if got, err := read(settings); err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", settings, got, err, want)
		}
	}
	if got, err := read(property("org.example.OtherDiscarder", "")); err == nil {
		t.Errorf("a plugin's strategy was read as %v", got)
	}
}

func TestNamedExceptionsAsTyped(t *testing.T) {
	const class = "jenkins.branch.NamedExceptionsBranchPropertyStrategy"
	for names, want := range map[string]string{
		"master, pr-*": "props", "!master": "props", "PR-?": "props", "**": "props",
		"master,release/*": "defaultProperties", "!PR-*": "defaultProperties", "PR-[0-9]": "defaultProperties", "": "defaultProperties",
	} {
		var strategy element
		testenv.OK(t, xml.Unmarshal([]byte(`<strategy class="`+class+`"><defaultProperties/><namedExceptions><`+class+"_-Named><props/><name>"+
			names+"</name></"+class+"_-Named></namedExceptions></strategy>"), &strategy))
		if got := branchProperties(strategy, "PR-1").XMLName.Local; got != want {
			t.Errorf("%q gives PR-1 the %s, want the %s", names, got, want)
		}
	}
}

func TestSuppressionSavedWithoutAPattern(t *testing.T) {
	var project element
	testenv.OK(t, xml.Unmarshal([]byte("<project><jenkins.branch.BranchSource><strategy><jenkins.branch.NoTriggerBranchProperty/>"+
		"</strategy></jenkins.branch.BranchSource></project>"), &project))
	if builds, err := new(Client).buildsPullRequests(t.Context(), "unit", project); builds || err != nil {
		t.Errorf("got %t, %v; the property suppresses everything", builds, err)
	}
}

func TestEachTriggerIsListedOnce(t *testing.T) {
	for _, freestyle := range []bool{false, true} {
		_, c := withJob(t, standin.Job{Freestyle: freestyle, ExtendedRead: true, Triggers: []string{"hudson.triggers.TimerTrigger"}})
		if got := testenv.Must(c.Triggers(t.Context(), Entry{Path: "x"}))(t); !slices.Equal(got, []string{"TimerTrigger"}) {
			t.Errorf("freestyle %t: got %q", freestyle, got)
		}
	}
}

func TestALongConfigIsReadWhole(t *testing.T) {
	c := answering(t, 200, "<project><description>"+strings.Repeat("x", smallAnswer)+"</description><logRotator><numToKeep>7</numToKeep></logRotator></project>")
	if got, err := c.Discarder(t.Context(), "x"); err != nil || got.NumToKeep != 7 {
		t.Errorf("got %v, %v", got, err)
	}
}
