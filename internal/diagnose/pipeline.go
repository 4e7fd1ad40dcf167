package diagnose

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Child is a build that the log says this one started. Any step can print such a line, so it is only a claim.
type Child struct {
	// Job is the job's full name, with "/" between folders. Jenkins prints display names, which can differ from it.
	Job    string
	Number int
	// Result is what the log says that the build ended with, such as "FAILURE", or "".
	Result string
}

const (
	// MaxChildren is how many children a Finding lists.
	MaxChildren = 200
	maxDepth    = 100 // of nested blocks
	maxNames    = 200 // of agents, and of workspaces
	nameRunes   = 200
)

// place says where in the build a line was printed.
type place struct {
	block
	// step counts Jenkins's steps. command counts those, and the commands that a shell traces.
	step, command int
	// parallel says that branches run side by side, so that stage and agent may be another branch's.
	parallel bool
	// tidying marks a command such as rm or docker stop.
	tidying bool
	// afterTests says that test results have been recorded.
	afterTests bool
	// knownFailed says that Jenkins has given up on the build, and interrupted that it is stopping steps.
	knownFailed, interrupted bool
	// final marks the error that Jenkins prints at the end of a pipeline.
	final bool
}

// block is what a pipeline's block, such as a stage, gives to the lines in it.
type block struct {
	stage, agent string
	// afterwards marks post actions, publishers and all else that would follow a step that failed.
	afterwards bool
}

// pipeline follows the lines that Jenkins itself prints about a build's stages, agents and children.
type pipeline struct {
	place

	outer      []block // what holds outside each open block
	nodeAgent  string  // the agent of a node block that is about to open
	branching  int     // how many parallel steps are open
	timedOut   bool    // a timeout step is what interrupts
	publishing bool    // the current step only reports results or cleans up

	workspaces   []string
	agents       []string
	branchAgents map[string]string
	// lastWork is where the last step ran that was not part of what comes afterwards.
	lastWork     place
	children     []Child
	moreChildren bool
}

var (
	// Old versions of Jenkins put the branch's name before the step's.
	stepLine    = regexp.MustCompile(`^\[Pipeline\] (?:\[[^\]]*\] )?(\{|\}|// \w+|End of Pipeline|\w+)(?: \((.*)\))?`)
	agentLine   = regexp.MustCompile(`^(?:Running on (.+?) in|Building remotely on (\S+).*?(?: in workspace|$)|Building on (?:the )?(master|built-in node) in workspace)( /.*| [A-Za-z]:[\\/].*)?$`)
	childLine   = regexp.MustCompile(`^(?:Starting building: (.+) #(\d{1,9})$|(?:Build (.+) #(\d{1,9}) completed: |(?:ERROR: )?(.+) #(\d{1,9}) completed(?: with status |\. Result was ))([A-Z_]+))`)
	stepFailed  = regexp.MustCompile(`^Build step '.*' (marked build as failure|changed build result to FAILURE)|^Stage ".*" skipped due to earlier failure`)
	postStage   = regexp.MustCompile(`(?i)^(Declarative: Post Actions|post[ -]?(build|actions?)?|clean ?-?up|tear ?down|notify|notifications?)$`)
	interrupts  = regexp.MustCompile(`^(Sending interrupt signal to process|Aborted by |Build was aborted|Body did not finish within grace period)`)
	tidies      = regexp.MustCompile(`^\+ (sudo )?(rm|cp|mv|ls|tar|find|du|df|chown|chmod|kill|pkill|ccache|echo|exit|true|git clean|\w+=\d+|docker[ -](rm|rmi|stop|kill|logs|cp|\w+ prune|compose .*\b(down|logs)))( |$)`)
	workSteps   = []string{"sh", "bat", "powershell", "pwsh", "checkout", "git", "build", "error", "unstash", "cmake", "cmakeBuild", "ctest"}
	reportSteps = []string{
		"junit", "xunit", "mail", "emailext", "slackSend", "archiveArtifacts", "archive", "publishHTML", "cleanWs", "step",
		"cobertura", "jacoco", "publishCoverage", "githubNotify", "publishChecks", "allure",
	}
)

// here is the place of the line that was last seen.
func (p *pipeline) here() place {
	at := p.place
	at.parallel = p.branching > 0
	at.afterwards = !p.final && (at.afterwards || p.knownFailed || p.interrupted || p.publishing && !at.parallel)
	return at
}

// seeStep follows a line that begins with "[Pipeline]".
func (p *pipeline) seeStep(text []byte) {
	m := stepLine.FindSubmatch(text)
	if m == nil {
		return
	}
	name, label := string(m[1]), string(m[2])
	p.publishing, p.tidying = slices.Contains(reportSteps, name), false
	switch name {
	case "{":
		p.open(label)
	case "}":
		if last := len(p.outer) - 1; last >= 0 {
			p.block, p.outer = p.outer[last], p.outer[:last]
		}
	case "parallel":
		p.branching++
	case "// parallel":
		p.branching, p.interrupted = max(0, p.branching-1), false
	case "// timeout":
		p.interrupted = p.interrupted && !p.timedOut
		p.timedOut = false
	case "End of Pipeline":
		p.final, p.branching, p.interrupted = true, 0, false
		p.block = p.lastWork.block
	case "stage":
		if label != "" && label != "hide" { // the old form, without a block
			p.stage = label
		}
	}
	if slices.Contains(workSteps, name) {
		p.step++
		p.command++
		if at := p.here(); !at.afterwards {
			p.lastWork = at
		}
	}
}

func (p *pipeline) open(label string) {
	if len(p.outer) < maxDepth {
		p.outer = append(p.outer, p.block)
	}
	if p.nodeAgent != "" {
		p.agent, p.nodeAgent = p.nodeAgent, ""
	}
	if label != "" {
		p.stage = strings.TrimPrefix(label, "Branch: ")
		p.afterwards = p.afterwards || p.branching == 0 && postStage.MatchString(label)
	}
}

// see follows any other line, and gives its place.
func (p *pipeline) see(branch, text []byte, k kind) place {
	has := func(prefix string) bool { // the first byte settles it for most lines
		return len(text) >= len(prefix) && text[0] == prefix[0] && string(text[:len(prefix)]) == prefix
	}
	switch {
	case has("+ "):
		if p.branching == 0 {
			p.command++
			p.tidying = tidies.Match(text)
		}
	case has("$ ") && len(branch) > 0 && !p.knownFailed: // a freestyle job starts a script
		p.step++
		p.command++
		p.publishing, p.tidying = false, false
	case has("Running on "), has("Building remotely on "), has("Building on "):
		if m := agentLine.FindSubmatch(text); m != nil {
			p.seeAgent(string(branch), string(bytes.Join(m[1:4], nil)), has("Running"))
			p.workspaces = appendName(p.workspaces, strings.TrimSpace(string(m[4])))
		}
	case has(`Stage "`):
		p.knownFailed = p.knownFailed || p.branching == 0 && stepFailed.Match(text)
	case has("Post stage"), has("Performing Post build task"), string(branch) == "[PostBuildScript] ":
		p.afterwards = p.afterwards || p.branching == 0
	case has("Recording test results"):
		p.publishing, p.afterTests = true, true // a freestyle job has no lines for its steps
	case has("Archiving artifacts"), has("Sending e-mails to"), has("Email was triggered"):
		p.publishing = true
	case has("Starting building: "), bytes.IndexByte(text, '#') > 0 && bytes.Contains(text, []byte(" completed")):
		p.seeChild(text)
	case k == outcome && string(text) == "Retrying":
		p.interrupted = false
	}
	// The line that says so is itself not one of those that follow.
	at := p.here()
	switch {
	case k == timeout:
		p.interrupted, p.timedOut = !p.final, true
	case has("Build step '"):
		p.knownFailed = p.knownFailed || p.branching == 0 && stepFailed.Match(text)
	case has("Sending "), has("Aborted "), has("Build was "), has("Body "):
		p.interrupted = p.interrupted || !p.final && interrupts.Match(text)
	}
	return at
}

func appendName(names []string, name string) []string {
	if name == "" || len(names) == maxNames || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

func (p *pipeline) seeAgent(branch, agent string, opensBlock bool) {
	p.agents = appendName(p.agents, agent)
	if opensBlock {
		p.nodeAgent = agent
	} else {
		p.agent, p.lastWork.agent = agent, agent
	}
	if branch != "" && len(p.branchAgents) < maxNames {
		if p.branchAgents == nil {
			p.branchAgents = map[string]string{}
		}
		p.branchAgents[branch] = agent
	}
}

func (p *pipeline) seeChild(text []byte) {
	m := childLine.FindSubmatch(text)
	if m == nil {
		return
	}
	job := strings.ReplaceAll(string(slices.Concat(m[1], m[3], m[5])), " » ", "/")
	number, _ := strconv.Atoi(string(slices.Concat(m[2], m[4], m[6]))) // at most nine digits
	child := Child{Job: job, Number: number, Result: string(m[7])}
	i := slices.IndexFunc(p.children, func(c Child) bool { return c.Job == job && c.Number == number })
	if i < 0 && len(p.children) == MaxChildren { // one that passed makes room
		if passed := slices.IndexFunc(p.children, func(c Child) bool { return c.Result == "SUCCESS" }); passed >= 0 {
			p.children = slices.Delete(p.children, passed, passed+1)
		}
	}
	switch {
	case i >= 0 && child.Result != "":
		p.children[i] = child
	case i >= 0:
	case len(p.children) < MaxChildren:
		p.children = append(p.children, child)
	default:
		p.moreChildren = true
	}
}

// locate names the stage and the agent of the failure, given the line of its cause. A name in doubt is "".
func (p *pipeline) locate(log digest, cause int) (stage, agent string) {
	if cause < 0 {
		return displayName(p.lastWork.stage), displayName(p.lastWork.agent)
	}
	at := log[cause]
	stage, agent = at.stage, at.agent
	if at.parallel || at.final && p.lastWork.parallel {
		stage = log.failedBranch(cause)
		agent = p.branchAgents["["+stage+"] "]
	}
	if agent == "" && len(p.agents) == 1 {
		agent = p.agents[0]
	}
	if at.kind.isInfrastructure() {
		words := strings.FieldsFunc(at.body, func(r rune) bool { return strings.ContainsRune(` :;,'"‘’/()`, r) })
		if i := slices.IndexFunc(p.agents, func(name string) bool { return slices.Contains(words, name) }); i >= 0 {
			agent = p.agents[i]
		}
	}
	return displayName(stage), displayName(agent)
}

// failedBranch names the parallel branch that printed line i: the one in its prefix, or else the next to fail.
func (d digest) failedBranch(i int) string {
	name := ""
	for j, l := range d {
		if !l.failsBranch() {
			continue
		}
		failed := strings.TrimPrefix(l.body, "Failed in branch ")
		if "["+failed+"] " == d[i].branch {
			return failed
		} else if name == "" && (j >= i || d[i].final) {
			name = failed
		}
	}
	return name
}

func (p *pipeline) listChildren() []Child {
	for i, c := range p.children {
		p.children[i].Job, p.children[i].Result = displayName(c.Job), displayName(c.Result)
	}
	return p.children
}
