package e2e

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"ci-bot/internal/testenv"
)

const largest = 25 << 20

var filler = strings.Repeat(" ", largest)

// beginUnsigned announces a delivery of 25 MB with a wrong signature, and sends this many bytes of it.
func (w *world) beginUnsigned(bytes int) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(w.bot.Load().url, "http://"))
	if err != nil {
		w.t.Error(err)
		return nil
	}
	w.t.Cleanup(func() { _ = conn.Close() }) // the test may have closed it
	// ci-bot may hang up at any point.
	_, _ = fmt.Fprintf(conn, "POST /webhook HTTP/1.1\r\nHost: ci-bot\r\nConnection: close\r\nContent-Length: %d\r\nX-Hub-Signature-256: sha256=%064d\r\nX-Padding: %s\r\n\r\n",
		largest, 0, filler[:15<<10]+"x")
	_, _ = io.WriteString(conn, filler[:bytes])
	return conn
}

// commandOfSize comments, and returns the body of its delivery, padded to a size, for the caller to send.
func (p pull) commandOfSize(size int) (id, body string) {
	p.deaf.Store(true)
	defer p.deaf.Store(false)
	id = p.comment("committer", "@bot help")
	body = string(p.lastDelivery(`"@bot help"`).Body)
	return id, body + filler[:max(size-len(body), 0)]
}

func TestHonestDeliveriesAreAnsweredBesideStalledOnes(t *testing.T) {
	w := running(t, manual+oneJob)
	pr := w.openPR()
	first := w.beginUnsigned(100 << 10)
	for range 600 {
		w.beginUnsigned(1)
	}
	// Sooner than the server's own timeout of 30 s would close it.
	testenv.OK(t, first.SetReadDeadline(time.Now().Add(20*time.Second)))
	_, err := io.Copy(io.Discard, first)
	equal(t, "the oldest connection is still open", errors.Is(err, os.ErrDeadlineExceeded), false)

	for _, size := range []int{0, largest} {
		id, body := pr.commandOfSize(size)
		equal(t, "status", w.post("issue_comment", body), http.StatusAccepted)
		pr.awaitReply(id)
	}
	equal(t, "too many headers", w.post("issue_comment", "{}", "X-Padding", strings.Repeat("x", 32<<10)), http.StatusRequestHeaderFieldsTooLarge)
}

// BenchmarkFlood reports ci-bot's peak memory under each load, and how long a small
// delivery and one of 25 MB take to be answered meanwhile. It needs Linux's /proc.
func BenchmarkFlood(b *testing.B) {
	unsigned := func(bytes int) func(*world, string) {
		return func(w *world, _ string) {
			if conn := w.beginUnsigned(bytes); conn != nil && bytes == largest {
				_, _ = io.Copy(io.Discard, conn) // its refusal, or a hang-up
			}
		}
	}
	for _, load := range []struct {
		name    string
		senders int
		stalls  bool
		send    func(w *world, body string)
	}{
		{"48 unsigned", 48, false, unsigned(largest)},
		{"48 stalled at their last byte", 48, true, unsigned(largest - 1)},
		{"4000 stalled at 100 KB", 4000, true, unsigned(100 << 10)},
		{"16 signed forms", 16, false, func(w *world, form string) {
			equal(w.t, "status", w.post("issue_comment", form, "Content-Type", "application/x-www-form-urlencoded"), http.StatusAccepted)
		}},
	} {
		b.Run(load.name, func(b *testing.B) {
			w := newWorld(b, manual+oneJob)
			p, pr := w.start(), w.openPR()
			_, small := pr.commandOfSize(0)
			_, large := pr.commandOfSize(largest)
			form := "payload=" + url.QueryEscape(small+filler[:largest-3*len(small)])
			slowest := map[string]time.Duration{}
			for b.Loop() {
				var senders sync.WaitGroup
				for range load.senders {
					senders.Go(func() { load.send(w, form) })
				}
				if load.stalls {
					senders.Wait()
				}
				for _, honest := range [][2]string{{"small-ms", small}, {"large-ms", large}} {
					began := time.Now()
					equal(b, "status", w.post("issue_comment", honest[1]), http.StatusAccepted)
					slowest[honest[0]] = max(slowest[honest[0]], time.Since(began))
				}
				senders.Wait()
			}
			for unit, took := range slowest {
				b.ReportMetric(float64(took.Milliseconds()), unit)
			}
			status := testenv.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)))(b)
			b.ReportMetric(testenv.Must(strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64))(b)/1024, "peak-MB")
		})
	}
}
