package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "example.com/baton/internal/testkit"
)

// tab is a headless Chromium on a rig's page.
type tab struct {
	*rig
	browser context.Context
}

func newTab(t *testing.T) tab { return openTab(t, newRig) }

// openTab has not signed in yet. An exception in the page fails the test.
func openTab(t *testing.T, start func(*testing.T, Options) *rig) tab {
	if os.Getenv("BATON_TEST_BROWSER") == "" {
		t.Skip("set BATON_TEST_BROWSER=1, with Chromium on PATH")
	}
	r := start(t, Options{})
	ctx, stop := chromedp.NewExecAllocator(r.ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox, chromedp.StartTimeout(time.Minute),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		if thrown, ok := event.(*runtime.EventExceptionThrown); ok {
			t.Errorf("the page threw %s", Must(json.Marshal(thrown.ExceptionDetails))(t))
		}
	}))
	t.Cleanup(stop)
	b := tab{r, ctx}
	b.do(chromedp.EmulateViewport(1440, 900))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	Must(0, chromedp.Do(b.browser, steps...))(b)
}

func (b tab) signIn() {
	b.do(chromedp.Navigate(b.server.Link()))
	b.sees("#connection.live", "Live")
}

func eval[T any](b tab, script string) T {
	b.Helper()
	return Must(chromedp.Run(b.browser, chromedp.Evaluate[T](script)))(b)
}

// until waits for a script to be true. It outlasts a navigation.
func (b tab) until(script string) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		done, err := chromedp.Run(b.browser, chromedp.Evaluate[bool]("Boolean("+script+")"))
		if done {
			return
		} else if time.Now().After(deadline) {
			b.Fatalf("never true (%v): %s\n%.2000s", err, script, eval[string](b, "document.body.innerText"))
		}
	}
}

// sees waits for an element that holds some text.
func (b tab) sees(selector, text string) {
	b.Helper()
	b.until(fmt.Sprintf("[...document.querySelectorAll(%q)].some(el => el.textContent.includes(%q))", selector, text))
}

func (b tab) counts(selector string, n int) {
	b.Helper()
	b.until(fmt.Sprintf("document.querySelectorAll(%q).length === %d", selector, n))
}

func (b tab) press(keys string) {
	b.Helper()
	for _, key := range keys {
		// A key's text goes with its press, so that the page can cancel it, as it can a person's.
		sequence := kb.Encode(key)
		down, up := sequence[0], sequence[len(sequence)-1]
		if len(sequence) == 3 {
			down.Text = sequence[1].Text
		}
		Must(chromedp.Call(b.browser, input.DispatchKeyEvent, *down))(b)
		Must(chromedp.Call(b.browser, input.DispatchKeyEvent, *up))(b)
	}
}

// visit goes to an address within the page.
func (b tab) visit(hash string) { eval[string](b, fmt.Sprintf("location.hash = %q", hash)) }

func (b tab) click(selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// paste puts text in the box that has the focus, as the clipboard would.
func (b tab) paste(text string) {
	eval[bool](b, fmt.Sprintf(`document.activeElement.value = %q,
		document.activeElement.dispatchEvent(new InputEvent('input', {inputType: 'insertFromPaste', bubbles: true}))`, text))
}

// submit presses Ctrl+Enter.
func (b tab) submit() {
	b.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
}

// intercept puts a handler in front of the server's own, until mend is called.
func (b tab) intercept(pattern string, handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) (mend func()) {
	server, mux := b.server.routes.Load(), http.NewServeMux()
	mux.Handle("/", server)
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { handle(w, r, server) })
	b.server.routes.Store(mux)
	return func() { b.server.routes.Store(server) }
}

// look checks that the view fits a phone, and saves pictures of it at both widths.
func (b tab) look(name string) {
	b.Helper()
	b.shoot(name)
	b.do(chromedp.EmulateViewport(390, 844))
	b.until("document.documentElement.scrollWidth <= 390")
	b.shoot(name + "-narrow")
	b.do(chromedp.EmulateViewport(1440, 900))
}

// tabTo presses Tab until the control with that label has the focus.
func (b tab) tabTo(label string) {
	b.Helper()
	b.sees("button, a", label)
	for range 100 {
		if b.press("\t"); eval[bool](b, fmt.Sprintf("document.activeElement.matches('button, a') && document.activeElement.textContent.startsWith(%q)", label)) {
			return
		}
	}
	b.Fatalf("Tab never reaches %q", label)
}

// shoot saves a picture if BATON_TEST_SCREENSHOTS names a folder.
func (b tab) shoot(name string) {
	if dir := os.Getenv("BATON_TEST_SCREENSHOTS"); dir != "" {
		picture := Must(chromedp.Run(b.browser, chromedp.CaptureScreenshot()))(b)
		Must(0, os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o644))(b)
	}
}
