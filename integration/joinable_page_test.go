package integration

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// servePage returns the address of the page for an index.
func servePage(t *testing.T, index string) string {
	t.Helper()
	cmd := boundedCommand(t, binary(t, "joinable"), "serve", "--index", index, "--listen", "127.0.0.1:0", "--max_upload_bytes", "10kB")
	cmd.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
	stderr := must(cmd.StderrPipe())
	background(t, cmd)
	return regexp.MustCompile(`http://\S+`).FindString(must(bufio.NewReader(stderr).ReadString('\n')))
}

// A tab is a page in a headless Chromium that can reach only the loopback address.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T) tab {
	program, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("chromium is not installed, or the tests are to be short")
	}
	ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) eval(script string) string {
	b.t.Helper()
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise)))
}

// see waits until an element is visible and has the text.
func (b tab) see(selector, text string) {
	b.t.Helper()
	var shown string
	for end := time.Now().Add(30 * time.Second); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		shown = b.eval(`(e => e?.checkVisibility() ? e.innerText : "")(document.querySelector("` + selector + `"))`)
		if strings.Contains(strings.Join(strings.Fields(shown), " "), text) {
			return
		}
	}
	b.t.Fatalf("%s shows %q, want %q; the page has\n%s", selector, shown, text, b.eval("document.body.innerText"))
}

func (b tab) drop(name, script string) {
	b.eval(`{const files = new DataTransfer(); files.items.add(new File([` + script + `], "` + name + `"));
		document.body.dispatchEvent(new DragEvent("drop", {dataTransfer: files, bubbles: true})); ""}`)
}

// shoot saves a screenshot, which `go test -artifacts` keeps.
func (b tab) shoot(name string) {
	b.t.Helper()
	if err := os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+".png"), must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot())), 0o600); err != nil {
		b.t.Fatal(err)
	}
}

func TestJoinablePageInChromium(t *testing.T) {
	b := newTab(t)
	b.do(chromedp.EmulateViewport(1400, 900), chromedp.Navigate(servePage(t, buildIndex(t, "../examples/lake"))))
	b.see("#tables", "sport/world_cups.csv 7 rows, 4 columns")
	b.shoot("start")

	b.do(chromedp.SetUploadFiles("#file", []string{must(filepath.Abs("../examples/orders.csv"))}))
	b.see("#matches tbody tr", "geography/capitals.csv country 8 80% 100% 12 Peru, Chile, Brazil")
	b.do(chromedp.Click("#matches a.preview"))
	b.see("#join-facts", "9 rows, from 9 of your 12 rows.")
	b.see("#join tbody tr", "1 Peru 40 Peru Lima PE")
	b.shoot("join")
	if got := b.eval(`fetch(document.querySelector("#download").href).then(r => r.text())`); !strings.HasPrefix(got, "order,country,boxes,country_2,capital,code\n1,Peru,40,Peru,Lima,PE\n") {
		t.Errorf("the download is\n%s", got)
	}

	b.do(chromedp.Click("#onward"))
	b.see("#table-name", "geography/capitals.csv")
	b.do(chromedp.Click("#columns a:nth-child(2)"))
	b.see("#matches tbody tr", "geography/airports.tsv city 7")
	b.do(chromedp.Click("#matches tbody a"))
	b.see("#table-name", "geography/airports.tsv")
	b.see("#trail", "orders.csv")
	b.do(chromedp.Click("#trail a"))
	b.see("#join-facts", "9 rows")
	b.do(chromedp.Click("#columns a"))
	b.see("#matches tbody tr", "edition row counter")
	b.do(chromedp.EmulateViewport(420, 900))
	b.shoot("narrow")

	b.do(chromedp.SendKeys("#filter", "no such"))
	b.see("#tables-note", "No table")
	b.drop("<i>mine.csv", `"<b>name,note\nPeru,<img src=icon.svg>\n"`)
	b.see("#matches-title", "with <b>name")
	b.do(chromedp.Click("#matches a.preview"))
	b.see("#join tbody", "<img src=icon.svg>")
	b.see("#table-name", "<i>mine.csv")
	b.drop("large.csv", `"x\n".repeat(6000)`)
	b.see("#error", "large.csv is over the limit")
	b.drop("book.xlsx", `"PK"`)
	b.see("#error", "book.xlsx is a workbook")
}
