package storagetest

import (
	"io"
	"net/http"
	"strconv"
	"strings"
)

// Always is the number of times that makes a fault last until [Server.Heal].
const Always = -1

type operation int

const (
	other operation = iota
	read
	upload
)

// fault spoils the requests of one kind for objects whose names hold a substring.
type fault struct {
	operation operation
	substring string
	times     int
	// cutAfter is how many bytes of the answer are sent before the connection
	// drops. When it is negative, the request is refused instead.
	cutAfter int
}

// FailReads answers with status 503 the next reads of objects whose names hold substring.
func (s *Server) FailReads(substring string, times int) {
	s.inject(&fault{operation: read, substring: substring, times: times, cutAfter: -1})
}

// CutReads drops the connection of the next reads of objects whose names hold
// substring, once it has carried the given number of bytes.
func (s *Server) CutReads(substring string, times, afterBytes int) {
	s.inject(&fault{operation: read, substring: substring, times: times, cutAfter: afterBytes})
}

// FailUploads answers with status 503 the next requests that upload or compose
// objects whose names hold substring.
func (s *Server) FailUploads(substring string, times int) {
	s.inject(&fault{operation: upload, substring: substring, times: times, cutAfter: -1})
}

// Heal ends all faults.
func (s *Server) Heal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = nil
}

// Failed returns how many requests have met a fault.
func (s *Server) Failed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failed
}

func (s *Server) inject(f *fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, f)
}

// faultFor returns the fault that a request meets, if any, and counts it.
func (s *Server) faultFor(r *http.Request) *fault {
	operation, name := classify(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.faults {
		if f.operation == operation && f.times != 0 && strings.Contains(name, f.substring) {
			f.times--
			s.failed++
			return f
		}
	}
	return nil
}

// classify tells what a request does, and to which object.
func classify(r *http.Request) (operation, string) {
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, "/upload/"):
		return upload, r.URL.Query().Get("name")
	case r.Method == http.MethodPost && strings.HasSuffix(path, "/compose"):
		_, name, _ := strings.Cut(strings.TrimSuffix(path, "/compose"), "/o/")
		return upload, name
	case r.Method == http.MethodGet && strings.HasPrefix(path, "/"+Bucket+"/"):
		return read, strings.TrimPrefix(path, "/"+Bucket+"/")
	default:
		return other, ""
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	f := s.faultFor(r)
	if s.intercepted(r) {
		f = &fault{cutAfter: -1}
	}
	switch {
	case f == nil && s.deletesOtherGeneration(r):
		http.Error(w, `{"error":{"code":412,"message":"precondition failed"}}`, http.StatusPreconditionFailed)
	case f == nil:
		s.fake.HTTPHandler().ServeHTTP(w, r)
	case f.cutAfter >= 0:
		s.fake.HTTPHandler().ServeHTTP(&cutWriter{w, f.cutAfter}, r)
	default:
		_, _ = io.Copy(io.Discard, r.Body) // The client hears the answer only once it has sent everything.
		http.Error(w, `{"error":{"code":503,"message":"injected failure"}}`, http.StatusServiceUnavailable)
	}
}

// deletesOtherGeneration checks a condition that Cloud Storage has and the fake ignores.
func (s *Server) deletesOtherGeneration(r *http.Request) bool {
	wanted := r.URL.Query().Get("ifGenerationMatch")
	if r.Method != http.MethodDelete || wanted == "" {
		return false
	}
	_, name, _ := strings.Cut(r.URL.Path, "/o/")
	object, err := s.fake.GetObject(Bucket, name)
	return err == nil && strconv.FormatInt(object.Generation, 10) != wanted
}

// cutWriter drops the connection part of the way through an answer.
type cutWriter struct {
	http.ResponseWriter
	left int
}

func (w *cutWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p[:min(len(p), w.left)])
	if w.left -= n; n < len(p) {
		_ = http.NewResponseController(w.ResponseWriter).Flush() // The connection is given up either way.
		panic(http.ErrAbortHandler)
	}
	return n, err
}
