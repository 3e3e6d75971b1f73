// Package storagetest runs a fake Cloud Storage on loopback, for tests of code
// that reads and writes gs:// paths, and makes chosen requests to it fail.
package storagetest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
)

// Bucket is the name of the bucket that every server starts with.
const Bucket = "bucket"

// Server is a fake Cloud Storage that keeps its objects in memory.
type Server struct {
	fake *fakestorage.Server
	env  []string

	mu     sync.Mutex
	faults []*fault
	failed int
	treat  func(*http.Request) Treatment
}

// Start starts a server that lasts as long as the test, and points this
// process and its children at it. Like [testing.T.Setenv], it cannot be used
// in parallel tests; [New] can.
func Start(t testing.TB) *Server {
	t.Helper()
	s := New(t)
	for _, variable := range s.env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return s
}

// New starts a server that lasts as long as the test, and leaves the
// environment alone: give [Server.Env] to the processes that are to use it.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{}
	front := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	t.Cleanup(front.Close)
	host := front.Listener.Addr().String()
	var err error
	s.fake, err = fakestorage.NewServerWithOptions(fakestorage.Options{
		NoListener: true, Scheme: "http", PublicHost: host, ExternalURL: "http://" + host,
	})
	if err != nil {
		t.Fatalf("start the fake Cloud Storage: %v", err)
	}
	s.fake.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: Bucket})
	// Without all three, Google's libraries look for credentials beyond this machine.
	s.env = []string{
		"STORAGE_EMULATOR_HOST=" + host,
		"GCE_METADATA_HOST=127.0.0.1:1",
		"GOOGLE_CLOUD_UNIVERSE_DOMAIN=googleapis.com",
	}
	front.Start()
	return s
}

// Env returns the NAME=value settings that point a process at the server.
func (s *Server) Env() []string { return slices.Clone(s.env) }

// URL returns the gs:// path of a name in the bucket.
func (*Server) URL(name string) string {
	return strings.TrimSuffix("gs://"+Bucket+"/"+name, "/")
}

// Put stores an object and returns its gs:// path.
func (s *Server) Put(name string, contents []byte) string {
	s.fake.CreateObject(fakestorage.Object{
		ObjectAttrs: fakestorage.ObjectAttrs{BucketName: Bucket, Name: name},
		Content:     contents,
	})
	return s.URL(name)
}

// Get returns an object's contents, and whether it exists.
func (s *Server) Get(name string) ([]byte, bool) {
	object, err := s.fake.GetObject(Bucket, name)
	return object.Content, err == nil
}

// Names returns the sorted names of all objects in the bucket.
func (s *Server) Names(t testing.TB) []string {
	t.Helper()
	listed, err := s.fake.ListObjectsWithOptionsPaginated(Bucket, fakestorage.ListOptions{})
	if err != nil {
		t.Fatalf("list the fake bucket: %v", err)
	}
	var names []string
	for _, object := range listed.Objects {
		names = append(names, object.Name)
	}
	slices.Sort(names)
	return names
}
