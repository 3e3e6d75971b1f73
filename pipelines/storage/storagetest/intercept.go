package storagetest

import (
	"net/http"
	"net/http/httptest"
)

// A Treatment is what the server does with a request.
type Treatment int

// The treatments. The client gets status 503 from all but Serve.
const (
	Serve      Treatment = iota
	Refuse               // without effect
	LoseAnswer           // once the request has taken effect
)

// Intercept has the server ask how to treat each request, perhaps about several at once. A nil function ends that.
func (s *Server) Intercept(treat func(*http.Request) Treatment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.treat = treat
}

// intercepted reports whether a request is to be answered with a failure.
func (s *Server) intercepted(r *http.Request) bool {
	s.mu.Lock()
	treat := s.treat
	s.mu.Unlock()
	if treat == nil {
		return false
	}
	treatment := treat(r)
	if treatment == LoseAnswer {
		s.fake.HTTPHandler().ServeHTTP(httptest.NewRecorder(), r)
	}
	return treatment != Serve
}
