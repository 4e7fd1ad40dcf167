package jenkins

import (
	"slices"
	"time"
)

const (
	quietPeriod      = 5 * time.Second
	leftItemLifetime = 5 * time.Minute
)

type itemKind int

const (
	buildRequest itemKind = iota
	scanRequest
	placeholder // a running build's wait for a machine, for a node step or for a matrix run
)

type queueItem struct {
	order
	id         int64
	kind       itemKind
	task       *node
	since, due time.Time
	noMachine  string // the label that no machine has, for an item that is stuck

	gone      bool
	goneAt    time.Time
	cancelled bool
	run       *run // the build it became, or that a placeholder belongs to
}

func (s *Server) enqueue(it *queueItem) {
	// Placeholders outlive a crash, so an id may be taken although the
	// counter has not reached it.
	s.lastID++
	for s.boots > 0 && s.item(s.lastID) != nil {
		s.lastID++
	}
	it.id, it.since = s.lastID, s.now
	if it.kind == buildRequest {
		s.lastRequestID = it.id
	}
	s.queue = append(s.queue, it)
}

// schedule queues a build or scan, unless an equal one is queued already.
// That one then gains the causes and keeps the earlier of the two due times.
func (s *Server) schedule(task *node, o order, delay time.Duration) (item *queueItem, merged bool) {
	kind := buildRequest
	if task.project != nil {
		kind = scanRequest
	}
	due := s.now.Add(delay)
	for _, it := range s.queue {
		if it.task != task || it.kind != kind || it.replay || o.replay || !sameValues(it.values, o.values) {
			continue
		}
		it.causes = append(it.causes, o.causes...)
		if due.Before(it.due) {
			it.due = due
		}
		return it, true
	}
	item = &queueItem{order: o, kind: kind, task: task, due: due}
	s.enqueue(item)
	return item, false
}

// advance does everything that has become due.
func (s *Server) advance() {
	for len(s.left) > 0 && s.now.Sub(s.left[0].goneAt) >= leftItemLifetime {
		s.left = s.left[1:]
	}
	// One at a time, since a scan that starts blocks the next and one that
	// ends adds to the queue.
	for {
		i := slices.IndexFunc(s.queue, s.ready)
		if i < 0 {
			return
		}
		it := s.queue[i]
		s.queue = slices.Delete(s.queue, i, i+1)
		s.retire(it)
		switch it.kind {
		case buildRequest:
			s.start(it)
		case scanRequest:
			s.startScan(it.task)
		case placeholder:
		}
	}
}

func (s *Server) ready(it *queueItem) bool {
	if s.now.Before(it.due) {
		return false
	}
	if it.kind == scanRequest {
		return !s.scanning(it.task)
	}
	return !s.queueHeld && it.noMachine == ""
}

func (s *Server) retire(it *queueItem) {
	it.gone, it.goneAt = true, s.now
	s.left = append(s.left, it)
}

func (s *Server) cancelWhere(match func(*queueItem) bool) {
	for _, it := range s.queue {
		if match(it) {
			it.cancelled = true
			s.retire(it)
		}
	}
	s.queue = slices.DeleteFunc(s.queue, func(it *queueItem) bool { return it.gone })
}

// item finds an item that is queued or still remembered.
func (s *Server) item(id int64) *queueItem {
	for _, items := range [][]*queueItem{s.queue, s.left} {
		if i := slices.IndexFunc(items, func(it *queueItem) bool { return it.id == id }); i >= 0 {
			return items[i]
		}
	}
	return nil
}

// queuedFor finds the first request for a build or scan of task.
func (s *Server) queuedFor(task *node) *queueItem {
	for _, it := range s.queue {
		if it.task == task && it.kind != placeholder {
			return it
		}
	}
	return nil
}

// Item is a copy of a queued request for a build.
type Item struct {
	ID         int64
	Job        string
	Parameters map[string]string
}

// Queue returns the requests for builds that have not started, oldest first.
// Scans and pipelines' placeholders show only over HTTP.
func (s *Server) Queue() []Item {
	defer s.enter()()
	var items []Item
	for _, it := range s.queue {
		if it.kind == buildRequest {
			items = append(items, Item{ID: it.id, Job: it.task.fullName(), Parameters: valueMap(it.values)})
		}
	}
	return items
}
