package jenkins

import (
	"net/http"
	"strconv"
)

func (s *Server) cancelItem(c call) reply {
	id, err := strconv.ParseInt(c.Form.Get("id"), 10, 64)
	if err != nil {
		return notFound()
	}
	it := s.item(id)
	switch {
	case it == nil:
		return notFound()
	case it.task.settings.NoCancel:
		return failure(http.StatusUnprocessableEntity, "The item cannot be cancelled by this user.")
	}
	return s.underQueueLock(func() reply { return s.cancel(it) })
}

func (s *Server) cancel(it *queueItem) reply {
	switch {
	case it.gone:
		return failure(http.StatusInternalServerError, "The item could not be cancelled.")
	case it.kind == placeholder:
		// The node step fails, and the pipeline with it.
		s.finish(it.run, aborted)
	default:
		s.cancelWhere(func(other *queueItem) bool { return other == it })
	}
	return reply{status: http.StatusNoContent}
}

// signal answers the same whether the build obeys, hangs on or ended long ago.
func (s *Server) signal(c call, r *run, name string) reply {
	settings := r.job.settings
	if settings.NoCancel {
		return s.denied("Cancel")
	}
	r.signals = append(r.signals, name)
	ignored := name == "stop" && settings.IgnoresStop || name == "term" && settings.IgnoresTerm
	if name == "stop" && !r.finished {
		r.interruption = "Aborted by " + s.opts.User
	}
	if !ignored {
		s.finish(r, aborted)
	}
	return back(c, r.url())
}
