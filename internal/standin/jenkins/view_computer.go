package jenkins

type computersJSON struct {
	Class          string         `api:"_class"`
	BusyExecutors  int            `api:"busyExecutors"`
	Computers      []computerJSON `api:"computer,inline"`
	TotalExecutors int            `api:"totalExecutors"`
}

type computerJSON struct {
	Class       string         `api:"_class"`
	DisplayName string         `api:"displayName"`
	Executors   []executorJSON `api:"executors"`
	Offline     bool           `api:"offline"`
	OneOff      []executorJSON `api:"oneOffExecutors"`
}

type executorJSON struct {
	Class   string         `api:"_class,optional"`
	Current executableJSON `api:"currentExecutable"`
	Idle    bool           `api:"idle"`
}

// executableJSON is a *buildJSON, a nodeStepJSON, a scanJSON or nil.
type executableJSON any

// nodeStepJSON is the part of a pipeline that occupies a machine. It has the
// build's url, so a pipeline can appear twice among the executors.
type nodeStepJSON struct {
	Class  string `api:"_class"`
	Number int    `api:"number"`
	URL    string `api:"url"`
}

// scanJSON has no url: Jenkins does not say whose scan an executor runs.
type scanJSON struct {
	Class string `api:"_class"`
}

var runningScan = scanJSON{"jenkins.branch.MultiBranchProject$BranchIndexing"}

func (v view) nodeStep(r *run) nodeStepJSON {
	return nodeStepJSON{placeholderClass + "$PlaceholderExecutable", r.number, v.root + r.url()}
}

// computers shows the controller, which runs pipelines, matrix builds and scans, and one
// agent, which always has an executor to spare.
func (v view) computers() computersJSON {
	const oneOff = "hudson.model.OneOffExecutor"
	controller := computerJSON{Class: "hudson.model.Hudson$MasterComputer", DisplayName: "Built-In Node"}
	agent := computerJSON{Class: "hudson.slaves.SlaveComputer", DisplayName: "agent"}
	waiting := map[*run]bool{}
	for _, it := range v.s.queue {
		waiting[it.run] = it.kind == placeholder
	}
	for _, r := range v.s.running {
		if r.freestyle && !r.job.settings.Matrix {
			agent.Executors = append(agent.Executors, executorJSON{Current: v.build(r)})
			continue
		}
		controller.OneOff = append(controller.OneOff, executorJSON{Class: oneOff, Current: v.build(r)})
		for _, child := range r.runs() {
			if !child.finished && child.number == r.number {
				agent.Executors = append(agent.Executors, executorJSON{Current: v.build(child)})
			}
		}
		if !r.freestyle && r.checkedOut && !v.s.queueHeld && !waiting[r] {
			agent.Executors = append(agent.Executors, executorJSON{Current: v.nodeStep(r)})
		}
	}
	for _, r := range v.s.leaked {
		agent.Executors = append(agent.Executors, executorJSON{Current: v.nodeStep(r)})
	}
	for range v.s.scans {
		controller.OneOff = append(controller.OneOff, executorJSON{Class: oneOff, Current: runningScan})
	}
	busy := len(agent.Executors)
	agent.Executors = append(agent.Executors, executorJSON{Idle: true})
	return computersJSON{"hudson.model.ComputerSet", busy, []computerJSON{controller, agent}, busy + 1}
}
