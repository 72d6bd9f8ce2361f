package faults

import (
	"maps"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/store"
)

const (
	workers      = 2
	deliveryTime = 150 * time.Millisecond
)

var recoveryFaults = []Fault{
	{
		Name: "disconnect-cancels-save", Check: "recovery.cut-work", API: orders,
		Symptom: "After the connection broke during the work, the retry executes again.",
		Cause:   "The result is saved on the request's context, which ended with the connection.",
		Cure:    "Finish and save on a context of its own.",
		Seed:    both(slowly, func(s *seam.Steps) { onDisconnect(s, forgetting(s)) }),
	},
	{
		Name: "undelivered-unsaved", Check: "recovery.cut-response", API: orders,
		Symptom: "After the connection broke during the answer, the retry executes again.",
		Cause:   "An error in sending the answer counts as a failed execution, and frees the key.",
		Cure:    "Save before sending, and ignore what comes of the sending.",
		Seed:    undeliveredUnsaved,
	},
	{
		Name: "disconnect-sticks", Check: "recovery.settles", API: orders,
		Symptom: "After the connection broke, the key is in progress for good.",
		Cause:   "The handler is abandoned with its claim held.",
		Cure:    "Finish the work, or let a lease end.",
		Seed:    both(slowly, func(s *seam.Steps) { onDisconnect(s, sticking(s)) }),
	},
	{
		Name: "upload-burns-key", Check: "recovery.cut-upload", API: orders,
		Symptom: "After an upload broke off, the whole retry is refused.",
		Cause:   "The key is claimed before the body is read.",
		Cure:    "Read the body first.",
		Seed:    uploadBurnsKey,
	},
	{
		Name: "per-process-store", Check: "recovery.any-connection", API: orders,
		Symptom: "A retry on a new connection sometimes executes again.",
		Cause:   "Each worker process keeps its own records.",
		Cure:    "Share one store.",
		Seed:    both(ownStore, recordsForEachWorker),
	},
	{
		Name: "per-instance-store", Check: "recovery.replica", API: orders,
		Symptom: "A retry that reaches another instance executes again.",
		Cause:   "The library's default store, in memory, went to production.",
		Cure:    "Share one store.",
		Seed:    ownStore,
	},
	{
		Name: "lost-on-restart", Check: "recovery.restart", API: orders,
		Symptom: "A retry after a restart executes again.",
		Cause:   "Records live in memory only.",
		Cure:    "Keep them in a durable store.",
		Seed:    ownStore,
	},
}

// ownStore keeps records in this process, whatever store the mock was given.
func ownStore(s *seam.Steps) { s.Store = store.NewMemory(0) }

// recordsForEachWorker gives each new connection to the next worker.
func recordsForEachWorker(s *seam.Steps) {
	var workerOf notes[string, int64]
	var connections atomic.Int64
	claiming(func(r *seam.Request, claim *store.Claim) {
		if !workerOf.has(r.HTTP.RemoteAddr) {
			workerOf.add(r.HTTP.RemoteAddr, connections.Add(1)%workers)
		}
		worker, _ := workerOf.get(r.HTTP.RemoteAddr)
		claim.Key.Operation += strconv.FormatInt(worker, 10)
	})(s)
}

// onDisconnect calls then with the key of each execution whose caller left before it ended.
func onDisconnect(s *seam.Steps, then func(store.Key)) {
	run := s.Run
	s.Run = func(r *seam.Request, record store.Record) *seam.Response {
		response := run(r, record)
		if r.Key != "" && r.HTTP.Context().Err() != nil {
			then(slotOf(s, r))
		}
		return response
	}
}

func uploadBurnsKey(s *seam.Steps) {
	// Each key has the outcome of its first upload, for which the later ones wait.
	var uploads notes[string, func() *seam.Response]
	around(&s.Read, func(r *seam.Request, read seam.Step) *seam.Response {
		key, mine := headerKey(r), sync.OnceValue(func() *seam.Response { return read(r) })
		if key == "" || uploads.add(key, mine) {
			return mine()
		}
		if first, _ := uploads.get(key); first() != nil {
			return refuse(s, r, seam.InProgress, r.Contract.InFlight.Refusal, stillRunning)
		}
		return mine()
	})
}

func undeliveredUnsaved(s *seam.Steps) {
	forget, write := forgetting(s), s.Write
	s.Write = func(w http.ResponseWriter, r *seam.Request, response *seam.Response) {
		if r.Key == "" || response.Outcome != seam.Executed || r.HTTP.Context().Err() != nil {
			write(w, r, response)
			return
		}
		maps.Copy(w.Header(), response.Header)
		w.WriteHeader(response.Status)
		half := len(response.Body) / 2
		_, _ = w.Write(response.Body[:half])
		_ = http.NewResponseController(w).Flush()
		select {
		case <-r.HTTP.Context().Done():
			forget(slotOf(s, r))
		case <-time.After(deliveryTime):
			_, _ = w.Write(response.Body[half:])
		}
	}
}
