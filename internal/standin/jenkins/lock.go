package jenkins

import "time"

// Requests that schedule or cancel wait for the queue's lock. They wait with no
// limit, and take effect even if their client has gone. Listings take no lock.

// LockQueue takes the queue's lock, as a busy controller does for many seconds
// at a time, and returns the function that releases it.
func (s *Server) LockQueue() (unlock func()) {
	s.queueLock.Lock()
	return s.queueLock.Unlock
}

// SetLockTime makes each request hold the queue's lock for this long, in real
// time, so that requests are taken one after another.
func (s *Server) SetLockTime(length time.Duration) { s.lockTime.Store(int64(length)) }

// LockWaiters says how many requests wait for the queue's lock or hold it.
func (s *Server) LockWaiters() int { return int(s.lockWaiters.Load()) }

// underQueueLock does the rest of a request's work once the lock is free. A
// restart ends the requests that wait.
func (s *Server) underQueueLock(work func() reply) reply {
	boots := s.boots
	return reply{underLock: func() reply {
		s.lockWaiters.Add(1)
		defer s.lockWaiters.Add(-1)
		defer s.LockQueue()()
		time.Sleep(time.Duration(s.lockTime.Load()))
		defer s.enter()()
		if s.boots != boots {
			return starting()
		}
		return work()
	}}
}
