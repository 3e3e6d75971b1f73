package web

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/pipelines/joinable"
)

func TestMain(m *testing.M) { beamtest.Main(m) }

// A site is a server and its lake. Its requests go straight to the handler.
type site struct {
	*Server
	t      testing.TB
	tables string
}

func newSite(t testing.TB, o Options) site {
	s := site{t: t, tables: t.TempDir()}
	s.put("people.csv", "name,town\nAda,Leeds\n=Bo,york\nCy,NA\nDi,Hull\n")
	s.put("towns.csv", "town,river\nYork,Ouse\nLeeds,Aire\nYORK,Foss\n,None\n")
	s.put(".secret.csv", "town\nLeeds\n")
	o.Index = t.TempDir()
	s.index(o.Index)
	var err error
	s.Server, err = New(t.Context(), o)
	s.check(err)
	t.Cleanup(func() { s.check(s.Close()) })
	return s
}

func (s site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s site) put(name, text string) {
	s.check(os.WriteFile(filepath.Join(s.tables, name), []byte(text), 0o600))
}

func (s site) index(folder string) {
	_, err := joinable.Build(s.t.Context(), beamtest.Direct, joinable.BuildOptions{Input: []string{s.tables}, Index: folder})
	s.check(err)
}

// expect posts the body, or gets the path if there is none. Headers are names and values in turn.
func (s site) expect(path, body string, status int, part string, headers ...string) string {
	s.t.Helper()
	r, w := httptest.NewRequest(http.MethodGet, "http://localhost:8080"+path, strings.NewReader(body)), httptest.NewRecorder()
	if body != "" {
		r.Method = http.MethodPost
	}
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	if s.ServeHTTP(w, r); w.Code != status || !strings.Contains(w.Body.String(), part) {
		s.t.Errorf("%s %q: got %d %.400s, want %d with %q", path, headers, w.Code, w.Body, status, part)
	}
	return w.Body.String()
}

func (s site) upload(name, body string) string {
	var answer struct{ Upload string }
	s.check(json.Unmarshal([]byte(s.expect("/api/uploads?name="+name, body, 200, "upload")), &answer))
	return answer.Upload
}

const join = "?table=people.csv&column=2&with=towns.csv&with_column=1"

func TestSearchAndJoin(t *testing.T) {
	s := newSite(t, Options{})
	s.expect("/", "", 200, "<title>joinable</title>")
	s.expect("/api/tables?containing=TOWN", "", 200, `"tables":[{"name":"towns.csv","rows":4,"columns":2}]`)
	s.expect("/api/table?table=people.csv", "", 200, `"name":"town","position":2,"distinct":3`)
	if got := s.expect("/api/matches?table=people.csv&column=2&top=5", "", 200, `"shared":["Leeds","york"]`); strings.Contains(got, "people.csv") {
		t.Errorf("the table matches itself: %s", got)
	}
	s.expect("/api/join"+join, "", 200, `"leftRows":4,"matched":2`)
	s.expect("/api/join.csv"+join, "", 200, "name,town,town_2,river\nAda,Leeds,Leeds,Aire\n'=Bo,york,York,Ouse\n'=Bo,york,YORK,Foss\n")
	s.expect("/api/matches?upload="+s.upload("../../mine.csv", "place\nhull\n")+"&column=1&top=5", "", 200, `"table":"people.csv"`)
	s.expect("/api/matches?table=people.csv&column=3&top=5", "", 400, "column must be from 1 to 2")
	s.expect("/api/uploads?name=book.xlsx", "PK\x03\x04", 422, "book.xlsx is a workbook")
	s.expect("/api/uploads?name=open.csv", "a,b\n1,2\n\"3,4\n", 422, "open.csv:3")
	s.expect("/api/uploads?name=wide.csv", "a,b\n1,2\n3,4\n5,6,7\n", 422, "flags of joinable search")
	s.expect("/api/uploads?name=plain.csv.gz", "name\nnot compressed\n", 422, "plain.csv.gz: gzip")
}

func TestANameThatIsNotUTF8CanBeChosen(t *testing.T) {
	s := newSite(t, Options{})
	if err := os.WriteFile(filepath.Join(s.tables, "caf\xe9.csv"), []byte("town\nHull\n"), 0o600); err != nil {
		t.Skip("the file system refuses such names:", err)
	}
	s.index(s.Index)
	const shown = "caf%EF%BF%BD.csv"
	s.expect("/api/join.csv?table=people.csv&column=2&with_column=1&with="+shown, "", 200, "Di,Hull,Hull")
	if got := s.expect("/api/matches?column=1&top=5&table="+shown, "", 200, "people.csv"); strings.Contains(got, "caf") {
		t.Errorf("the table matches itself: %s", got)
	}
}

func TestASegmentCutShortIsReportedUntilItIsRebuilt(t *testing.T) {
	s := newSite(t, Options{})
	segments, err := filepath.Glob(filepath.Join(s.Index, "*.segment"))
	s.check(err)
	s.check(os.Truncate(segments[0], 0))
	s.expect("/api/tables", "", 422, "is damaged")
	s.expect("/api/join"+join, "", 422, "is damaged")
	_, err = joinable.Build(t.Context(), beamtest.Direct, joinable.BuildOptions{Input: []string{s.tables}, Index: s.Index, Rebuild: true})
	s.check(err)
	s.expect("/api/tables", "", 200, "towns.csv")
}

func TestOnlyIndexedTablesAreServed(t *testing.T) {
	s := newSite(t, Options{})
	s.put("later.csv", "town\nHull\n")
	for _, name := range []string{".secret.csv", "later.csv", "../" + filepath.Base(s.tables) + "/towns.csv", filepath.Join(s.tables, "towns.csv"), "*.csv", ""} {
		s.expect("/api/table?table="+name, "", 404, "no such table")
		s.expect("/api/join.csv?table=people.csv&column=2&with_column=1&with="+name, "", 404, "no such table")
	}
	s.expect("/api/table?upload=../towns.csv", "", 404, "no longer kept")

	s.put("towns.csv", "town\nHull\n")
	s.expect("/api/join"+join, "", 409, "run joinable index again")
	s.index(s.Index)
	s.expect("/api/join.csv"+join, "", 200, "Di,Hull,Hull")
	s.expect("/api/table?table=later.csv", "", 200, "town")
}

func TestOtherSitesAreRefused(t *testing.T) {
	s := newSite(t, Options{Hosts: []string{"lake.test"}})
	for _, host := range []string{"localhost", "127.0.0.1:9", "[::1]:8080", "LAKE.test:8080"} {
		s.expect("/api/tables", "", 200, "towns.csv", "Host", host, "Origin", "http://"+host, "Sec-Fetch-Site", "same-origin")
	}
	for _, host := range []string{"other.test:8080", "localhost.other.test", "127.0.0.1.other.test", ""} {
		s.expect("/", "", 403, "--allow_host", "Host", host)
	}
	for _, origin := range []string{"http://other.test", "http://localhost:9", "null"} {
		s.expect("/api/tables", "", 403, "other sites", "Origin", origin)
		s.expect("/api/uploads?name=a.csv", "a\n1\n", 403, "other sites", "Origin", origin)
	}
	s.expect("/api/join.csv"+join, "", 403, "other sites", "Sec-Fetch-Site", "cross-site")
	s.expect("/", "", 200, "<title>", "Sec-Fetch-Site", "cross-site")
}

func TestLimits(t *testing.T) {
	s := newSite(t, Options{MaxUploadBytes: 1000, MaxJoinRows: 2})
	large := strings.Repeat("x\n", 501)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write([]byte(large))
	s.check(err)
	s.check(packer.Close())
	s.expect("/api/uploads?name=a.csv", large, 413, "--max_upload_bytes")
	s.expect("/api/uploads?name=a.csv.gz", packed.String(), 413, "--max_upload_bytes")

	first := s.upload("a.csv", large[:1000])
	for range keptUploads {
		s.upload("b.csv", "x\ny\n")
	}
	s.expect("/api/table?upload="+first, "", 404, "drop the file again")
	if files, err := os.ReadDir(string(s.uploads.folder)); err != nil || len(files) != keptUploads {
		t.Errorf("%d uploads are on disk (%v)", len(files), err)
	}

	s.expect("/api/join"+join, "", 200, `"refusal":`)
	s.expect("/api/join.csv"+join, "", 422, "it has 3 rows, and --max_join_rows is 2")
	newSite(t, Options{MaxJoinBytes: 50}).expect("/api/join"+join, "", 422, "--max_join_bytes")
}

func FuzzRequests(f *testing.F) {
	for _, target := range []string{
		"/", "/app.js", "/%ff", "/../.secret.csv", "/api/tables?containing=%ff", "/api/table?table=.secret.csv", "/api/matches?table=people.csv&column=2&top=10",
		"/api/join?table=people.csv&column=2&with=towns.csv&with_column=1", "/api/join.csv?table=people.csv&column=2&with=towns.csv&with_column=1",
	} {
		f.Add("GET "+target+" HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\n\r\n", "")
	}
	for _, name := range []string{"a.csv", "a.jsonl", "../a.csv.gz", "a.parquet", "a.[*", "a.t\xff"} {
		f.Add("POST /api/uploads?name="+url.QueryEscape(name)+" HTTP/1.1\r\nHost: [::1]:80\r\n\r\n", "town\nYork\n")
	}
	s := newSite(f, Options{MaxUploadBytes: 1 << 16})
	s.put(".secret.csv", "town\nAtlantis\n")
	f.Fuzz(func(t *testing.T, head, body string) {
		r, err := http.ReadRequest(bufio.NewReader(strings.NewReader(head)))
		if err != nil || strings.Contains(head+body, "Atlantis") {
			return
		}
		w := httptest.NewRecorder()
		r.Body = io.NopCloser(strings.NewReader(body))
		s.ServeHTTP(w, r)
		answer, isJSON := w.Body.String(), w.Header().Get("Content-Type") == "application/json"
		if w.Code >= http.StatusInternalServerError || isJSON && !json.Valid(w.Body.Bytes()) ||
			strings.Contains(answer, "Atlantis") || strings.Contains(answer, string(s.uploads.folder)) {
			t.Errorf("got %d %.400s", w.Code, answer)
		}
	})
}
