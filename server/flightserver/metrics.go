package flightserver

import (
	"fmt"
	"net/http"
	"runtime"
	"sync/atomic"

	"accel/memory"
)

// counts has the number of finished queries for each outcome, and the number of result rows sent.
type counts struct{ succeeded, failed, cancelled, refused, rows atomic.Int64 }

const metricsPage = `# HELP accel_queries_total Queries that have ended.
# TYPE accel_queries_total counter
accel_queries_total{outcome="succeeded"} %d
accel_queries_total{outcome="failed"} %d
accel_queries_total{outcome="cancelled"} %d
accel_queries_total{outcome="refused"} %d
# HELP accel_result_rows_total Rows sent to clients.
# TYPE accel_result_rows_total counter
accel_result_rows_total %d
# HELP accel_queries_running Queries that are running.
# TYPE accel_queries_running gauge
accel_queries_running %d
# HELP accel_queries_waiting Queries in the queue.
# TYPE accel_queries_waiting gauge
accel_queries_waiting %d
# HELP accel_memory_bytes The limit, what queries have reserved and use of it, and what is kept for reuse.
# TYPE accel_memory_bytes gauge
accel_memory_bytes{state="limit"} %d
accel_memory_bytes{state="reserved"} %d
accel_memory_bytes{state="used"} %d
accel_memory_bytes{state="idle"} %d
# HELP go_goroutines Number of goroutines that currently exist.
# TYPE go_goroutines gauge
go_goroutines %d
`

// Metrics returns a handler that serves /metrics in Prometheus's text format. It requires the same token as the Flight
// calls.
func (f *Server) Metrics() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if !f.authorized(r.Header.Values("Authorization")) {
			http.Error(w, "the server's bearer token is needed", http.StatusUnauthorized)
			return
		}
		running, waiting, reserved := f.admission.load()
		used, idle := memory.PoolBytes()
		c := &f.counts
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		fmt.Fprintf(w, metricsPage,
			c.succeeded.Load(), c.failed.Load(), c.cancelled.Load(), c.refused.Load(), c.rows.Load(),
			running, waiting, f.config.Memory, reserved, used, idle, runtime.NumGoroutine())
	})
	return mux
}
