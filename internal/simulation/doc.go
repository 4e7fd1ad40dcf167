// Package simulation runs the rules, the controller, the publisher and the
// watcher through random histories, on one goroutine and a clock of its own, and
// checks the three promises. It holds tests only.
//
// GitHub, Jenkins and the database are models behind the interfaces that those
// packages ask for. Between any two effects the world may move, another worker
// may run, or the process may die; any call may fail, before or after it has
// taken effect.
package simulation
