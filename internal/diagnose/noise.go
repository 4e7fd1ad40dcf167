package diagnose

import (
	"bytes"
	"regexp"
)

// foreignFrames begin the stack frames of Jenkins itself, and of what runs it and its Groovy.
var foreignFrames = bytes.Fields([]byte(`hudson. jenkins. org.jenkinsci. io.jenkins. com.cloudbees. org.csanchez. org.kohsuke. PluginClassLoader
	org.codehaus.groovy. groovy. ___cps. com.sun.proxy. com.sun.mail. javax.mail. jakarta.mail. org.eclipse.jetty.
	java.base/ java.util.concurrent. java.lang.Thread. java.lang.reflect. sun.reflect. jdk.internal. sun.nio. java.security.`))

// isForeignFrame tells whether a line is a stack frame that says nothing about the build. Such lines are dropped as
// they are read, so that a long trace does not push the error out of view.
func isForeignFrame(body []byte) bool {
	rest, ok := bytes.CutPrefix(body, []byte("at "))
	if !ok {
		return bytes.HasPrefix(body, []byte("Also:   ")) || bytes.HasPrefix(body, []byte("... ")) && bytes.HasSuffix(body, []byte(" more"))
	}
	for _, prefix := range foreignFrames {
		if bytes.HasPrefix(rest, prefix) {
			return true
		}
	}
	return false
}

var (
	// chatter is what Jenkins and its plugins print in every build.
	chatter = regexp.MustCompile(`^(Started by |Running (on .* in|as SYSTEM|in Durability|in /|shell script|batch script)|Building (remotely|in workspace|on )|Obtained \S+ from|` +
		`> \S*git(\.exe)? |\$ docker |\[\S+\] \$ |\$ (/bin/(ba)?sh|cmd) |using (credential|GIT_)|Checking out Revision|Commit message: |Fetching (upstream )?changes|The recommended git tool|` +
		`Selected Git installation|No credentials specified|Masking supported pattern|Post stage$|Stage ".*" skipped due|Sending interrupt signal|Terminated$|Timeout set to expire|` +
		`Recording test results|Archiving artifacts|Sending e-mails to|GitHub has been notified|Setting status of|Notifying upstream|Finished: [A-Z_]+$|Scheduling project: |` +
		`\S*ErrorAction\$ErrorId|\S+ does not seem to be running inside a container|(Build )?[Pp]arameters:?$)`)
	// parameter is a line in a list of a build's parameters or environment.
	parameter = regexp.MustCompile(`^(\+* ?(export|declare -x) |\++ )?[A-Za-z_]\w*=(\S*|'.*'|".*")$|^[A-Z][A-Z0-9]*_[A-Z0-9_]+ ?[=:]( |$)|^[A-Z_][A-Z0-9_]+=`)
)

// isNoise tells whether a line is of no use in an excerpt.
func isNoise(l *line) bool {
	switch l.kind {
	case plain, hint, outcome:
		return l.matches(chatter) || l.matches(parameter) || l.branch == "[WS-CLEANUP] " || l.branch == "[EnvInject] " || l.branch == "[Checks API] "
	default:
		return false
	}
}
