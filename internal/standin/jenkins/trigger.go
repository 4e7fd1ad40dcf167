package jenkins

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// build checks for a disabled job before the permission, and
// buildWithParameters after it, because Jenkins does.
func (s *Server) build(c call, job *node) reply {
	switch {
	case !job.buildable():
		return notBuildable(job)
	case job.settings.NoBuild:
		return s.denied("Build")
	case len(job.settings.Parameters) == 0:
		return s.submit(c, job, nil, http.StatusCreated)
	case c.Form.Has("json"):
		return failure(http.StatusNotImplemented, "The stand-in does not take the browser's parameter form.")
	default:
		return failure(http.StatusBadRequest, "This page expects a form submission.")
	}
}

func (s *Server) buildWithParameters(c call, job *node) reply {
	switch {
	case job.settings.NoBuild:
		return s.denied("Build")
	case !job.buildable():
		return notBuildable(job)
	case len(job.settings.Parameters) == 0:
		return failure(http.StatusBadRequest, job.fullName()+" is not parameterized")
	}
	values, err := bind(job.settings.Parameters, c.Form)
	if refusal, ok := errors.AsType[invalidValue](err); ok {
		return failure(http.StatusBadRequest, refusal.Error()).with("X-Error", refusal.Error())
	} else if err != nil {
		return failure(http.StatusInternalServerError, err.Error())
	}
	return s.submit(c, job, values, http.StatusSeeOther)
}

func notBuildable(job *node) reply {
	return failure(http.StatusConflict, job.fullName()+" is not buildable")
}

func (s *Server) submit(c call, job *node, values []value, statusIfMerged int) reply {
	delay, err := parseDelay(c, quietPeriod)
	if err != nil {
		return failure(http.StatusInternalServerError, err.Error())
	}
	if job.settings.Vetoed {
		return redirect(http.StatusFound, c.seenRoot+job.url())
	}
	return s.underQueueLock(func() reply {
		it, merged := s.schedule(job, order{values: values, causes: []cause{{user: s.opts.User}}}, delay)
		status := http.StatusCreated
		if merged {
			status = statusIfMerged
		}
		return redirect(status, c.seenRoot+it.url())
	})
}

func (s *Server) scan(c call, n *node) reply {
	p := n.project
	p.asked++
	if s.scanning(n) || s.queuedFor(n) != nil {
		p.overlapping++
	}
	if p.settings.Disabled {
		return failure(http.StatusInternalServerError, n.fullName()+" cannot be recomputed")
	}
	delay, err := parseDelay(c, 0)
	if err != nil {
		return failure(http.StatusInternalServerError, err.Error())
	}
	return s.underQueueLock(func() reply {
		s.schedule(n, order{causes: []cause{{user: s.opts.User}}}, delay)
		return back(c, n.url())
	})
}

// parseDelay reads "5sec", "5secs" or a number of milliseconds. The queue
// counts in whole seconds, so "5" is no delay at all.
func parseDelay(c call, fallback time.Duration) (time.Duration, error) {
	if !c.Form.Has("delay") {
		return fallback, nil
	}
	text, unit := c.Form.Get("delay"), time.Millisecond
	for _, suffix := range []string{"sec", "secs"} {
		if digits, ok := strings.CutSuffix(text, suffix); ok {
			text, unit = digits, time.Second
		}
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("invalid delay: %w", err)
	}
	return (time.Duration(n) * unit).Truncate(time.Second), nil
}
