package app

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

func (s *service) server(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
}

// listen serves requests until ctx is done, and lets those under way end.
func listen(ctx context.Context, listener net.Listener, server *http.Server) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// Anyone can connect to the webhook's port. These two bound the memory that such
// callers hold, together with webhook.Spool. GitHub's headers have under 1 KB.
const (
	maxPublicConnections = 512
	maxPublicHeaderBytes = 16 << 10
)

// limitConnections bounds a server's connections. To take one more, it closes the one that
// has gone longest without beginning or ending a request. Refusing the new one
// instead would let callers that stall keep GitHub out.
func limitConnections(server *http.Server) {
	// Only a size below one is an error, and a connection that is closed twice loses nothing.
	open, _ := lru.NewWithEvict(maxPublicConnections, func(conn net.Conn, _ struct{}) { _ = conn.Close() })
	server.MaxHeaderBytes = maxPublicHeaderBytes
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			open.Add(conn, struct{}{})
		case http.StateActive, http.StateIdle:
			open.Get(conn)
		default:
			open.Remove(conn)
		}
	}
}
