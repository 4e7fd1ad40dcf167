package build

import "fmt"

// Phase says where a build is.
type Phase string

// The phases.
const (
	Waiting  Phase = "waiting" // Jenkins has nothing for it
	Sending  Phase = "sending" // Jenkins may have something: look before asking again
	Queued   Phase = "queued"
	Building Phase = "building"
	Ended    Phase = "ended" // there is nothing more to do in Jenkins
)

// event is something that moves a build to another phase.
type event string

const (
	requestSent     event = "request sent"
	requestNotTaken event = "request not taken" // Jenkins turned it away, or it can no longer arrive
	seenInQueue     event = "seen in the queue"
	seenBuilding    event = "seen building"
	over            event = "over" // it finished, vanished, was given up, or was left to go on
)

// transitions is every move that a build can make. docs/architecture.md draws it.
// A waiting build is seen in Jenkins when it adopts one that Jenkins started by itself.
var transitions = map[Phase]map[event]Phase{
	Waiting:  {requestSent: Sending, seenInQueue: Queued, seenBuilding: Building, over: Ended},
	Sending:  {requestNotTaken: Waiting, seenInQueue: Queued, seenBuilding: Building, over: Ended},
	Queued:   {seenInQueue: Queued, seenBuilding: Building, over: Ended},
	Building: {seenBuilding: Building, over: Ended},
	Ended:    {over: Ended},
}

// move is the only writer of a build's phase. A move that is not in the table is a fault
// in the rules. Its panic discards the decision, so nothing is saved or sent because of it.
func (b *Build) move(e event) {
	next, ok := transitions[b.Phase][e]
	if !ok {
		panic(fmt.Sprintf("build %s is %s, so it cannot be %s", b.ID, b.Phase, e))
	}
	b.Phase = next
}

// end closes the build's dealings with Jenkins.
func (b *Build) end() {
	b.move(over)
	b.Schedule = Schedule{}
}
