package dataflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/api/option"

	"example.com/simjoin/cmd/internal/runner/portable"
)

// fakeJob passes through the states, one a poll, and stays in the last. An empty state is a failed request.
func fakeJob(t *testing.T, states ...string) (j job, updates chan string) {
	t.Helper()
	t.Setenv("STORAGE_EMULATOR_HOST", "127.0.0.1:1")
	t.Setenv("GCE_METADATA_HOST", "127.0.0.1:1")
	t.Setenv("GOOGLE_CLOUD_UNIVERSE_DOMAIN", "googleapis.com")
	const path = "/v1b3/projects/p/locations/r/jobs/j"
	updates = make(chan string, 1)
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
		if states[0] == "" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintf(w, `{"currentState": "JOB_STATE_%s"}`, states[0])
		states = states[min(1, len(states)-1):]
	})
	mux.HandleFunc("GET "+path+"/messages", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"jobMessages": [{"messageText": "a bad record"}]}`)
	})
	mux.HandleFunc("PUT "+path, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		updates <- string(body)
		fmt.Fprint(w, "{}")
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	service, err := df.NewService(t.Context(), option.WithEndpoint(server.URL), option.WithHTTPClient(server.Client()))
	if err != nil {
		t.Fatal(err)
	}
	return job{service.Projects.Locations.Jobs, "p", "r", "j"}, updates
}

func TestAwait(t *testing.T) {
	for want, states := range map[string][]string{
		"<nil>":                       {"PENDING", "", "RUNNING", "DONE"},
		"job j failed: a bad record":  {"RUNNING", "FAILED"},
		portable.ErrCancelled.Error(): {"CANCELLING", "CANCELLED"},
		"lost track of Dataflow job":  {"RUNNING", ""},
	} {
		j, _ := fakeJob(t, states...)
		if err := j.await(t.Context(), time.Microsecond); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("after %q: got %v, want %s", states, err, want)
		}
	}
}

func TestInterruptCancelsTheJob(t *testing.T) {
	j, updates := fakeJob(t, "RUNNING")
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if err := j.await(ctx, time.Hour); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if len(updates) != 1 || !strings.Contains(<-updates, `"requestedState":"JOB_STATE_CANCELLED"`) {
		t.Error("Dataflow was not asked to cancel the job")
	}
}
