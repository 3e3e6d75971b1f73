// Package web serves a page for exploring an index: choose a table and a column, see what joins with it, preview and
// download the joined rows, and go on from there.
//
// The only files that it reads are the index, the tables that the index names, and uploads. It has no passwords, so
// whoever can reach its address can read those tables; what it guards against is other sites in the user's browser.
package web

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/joinable"
	"example.com/simjoin/pipelines/storage"
)

//go:embed page
var page embed.FS

// Defaults of [Options].
const (
	DefaultListen      = "127.0.0.1:8080"
	DefaultUploadBytes = 64 << 20
	DefaultJoinRows    = 10_000_000
	DefaultJoinBytes   = 1 << 30
)

// Options say what to serve. Only Index is required.
type Options struct {
	Index string
	// Listen is a host and a port. Default: [DefaultListen].
	Listen string
	// Hosts are the names by which the server may be called, besides localhost, loopback addresses and the host of Listen.
	Hosts []string
	// MaxUploadBytes bounds one upload. Default: [DefaultUploadBytes].
	MaxUploadBytes int64
	// MaxJoinRows bounds a download, and MaxJoinBytes the rows that a join holds in memory.
	// Defaults: [DefaultJoinRows] and [DefaultJoinBytes].
	MaxJoinRows  int64
	MaxJoinBytes int
}

// Serve prints the page's address to log, and serves it until ctx ends.
func Serve(ctx context.Context, o Options, log io.Writer) (err error) {
	s, err := New(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Listen)
	if err != nil {
		return fmt.Errorf("%w: give another address to --listen", err)
	}
	fmt.Fprintf(log, "serving %s at http://%s/ until interrupted\n", o.Index, listener.Addr())
	if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() {
		fmt.Fprintln(log, "anyone who can reach that address can read the indexed tables")
	}
	server := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // Serve reports why it has stopped
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// A Server is the page and its API.
type Server struct {
	Options
	routes  http.ServeMux
	uploads *uploads
	// lifetime outlasts requests, as an index must.
	lifetime context.Context

	mutex sync.Mutex
	index *sharedIndex
}

// A sharedIndex is closed once it has been replaced and its last request has ended.
type sharedIndex struct {
	*joinable.Index
	users sync.WaitGroup
}

func (x *sharedIndex) retire() error {
	x.users.Wait()
	return x.Close()
}

// New opens the index. The server can be used until ctx ends or it is closed.
func New(ctx context.Context, o Options) (*Server, error) {
	o.Listen, o.MaxUploadBytes = cmp.Or(o.Listen, DefaultListen), cmp.Or(o.MaxUploadBytes, DefaultUploadBytes)
	o.MaxJoinRows, o.MaxJoinBytes = cmp.Or(o.MaxJoinRows, DefaultJoinRows), cmp.Or(o.MaxJoinBytes, DefaultJoinBytes)
	host, _, err := net.SplitHostPort(o.Listen)
	switch {
	case o.Index == "":
		return nil, job.Usagef("--index is required")
	case err != nil:
		return nil, job.Usagef("--listen must be like %s, not %q", DefaultListen, o.Listen)
	}
	o.Hosts = append([]string{"localhost", host}, o.Hosts...)
	files, err := fs.Sub(page, "page")
	if err != nil {
		return nil, err
	}
	names, err := fs.Glob(files, "*")
	if err != nil {
		return nil, err
	}
	index, err := joinable.Open(ctx, o.Index)
	if err != nil {
		return nil, err
	}
	s := &Server{Options: o, uploads: newUploads(), lifetime: ctx, index: &sharedIndex{Index: index}}
	for _, name := range append(names, "{$}") { // the file server takes a malformed name for a fault of its own
		s.routes.Handle("GET /"+name, http.FileServerFS(files))
	}
	s.handle("GET /api/tables", (*call).listTables)
	s.handle("POST /api/uploads", (*call).upload)
	s.handle("GET /api/table", (*call).describeTable)
	s.handle("GET /api/matches", (*call).findMatches)
	s.handle("GET /api/join", (*call).previewJoin)
	s.handle("GET /api/join.csv", (*call).downloadJoin)
	return s, nil
}

// Close waits for the requests in progress, and removes the uploads.
func (s *Server) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	index := s.index
	s.index = nil
	defer s.uploads.folder.Remove(s.lifetime)
	return index.retire()
}

// acquire returns the newest version of the index. The caller must tell its users when it is done.
func (s *Server) acquire(ctx context.Context) (*sharedIndex, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.index == nil {
		return nil, http.ErrServerClosed
	}
	if old := s.index; old.Replaced(ctx) {
		index, err := joinable.Open(s.lifetime, s.Index)
		if err != nil {
			return nil, err
		}
		s.index = &sharedIndex{Index: index}
		go func() { _ = old.retire() }() // it was only read
	}
	s.index.users.Add(1)
	return s.index, nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	switch {
	case !s.knowsHost(r.Host):
		fail(w, refusal{http.StatusForbidden, fmt.Errorf("the host %q is not this server's: give it to --allow_host if it should be", r.Host)})
	case fromElsewhere(r):
		fail(w, refusal{http.StatusForbidden, errors.New("requests from other sites are refused")})
	default:
		s.routes.ServeHTTP(w, r)
	}
}

// knowsHost keeps a site from pointing its own name at this machine. Any port will do, as a tunnel may change it.
func (s *Server) knowsHost(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, _ := netip.ParseAddr(strings.Trim(host, "[]"))
	return address.IsLoopback() || host != "" && slices.ContainsFunc(s.Hosts, func(known string) bool { return strings.EqualFold(known, host) })
}

// fromElsewhere reports whether another site made the request. It may link to the page, and do no more.
func fromElsewhere(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host {
		return true
	}
	return r.URL.Path != "/" && !slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site"))
}

// handle adds a route whose answer, unless it is nil, is sent as JSON.
func (s *Server) handle(pattern string, answer func(*call) (any, error)) {
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		index, err := s.acquire(r.Context())
		if err != nil {
			fail(w, refusal{http.StatusServiceUnavailable, err})
			return
		}
		defer index.users.Done()
		if value, err := answer(&call{s, index.Index, w, r}); err != nil {
			fail(w, err)
		} else if value != nil {
			reply(w, http.StatusOK, value)
		}
	})
}

// A refusal is an error with its status.
type refusal struct {
	status int
	error
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusUnprocessableEntity
	switch refused, ok := errors.AsType[refusal](err); {
	case ok:
		status = refused.status
	case errors.Is(err, joinable.ErrNoTable):
		status = http.StatusNotFound
	case errors.Is(err, storage.ErrChanged):
		status = http.StatusConflict
	}
	reply(w, status, map[string]string{"error": err.Error()})
}

func reply(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // it fails only if the client has gone
}
