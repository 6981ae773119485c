//go:build stack

package web

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/jetstream-exporter/jetstream-exporter/internal/natslab/labtest"
)

var screenshots = flag.String("screenshots", "", "folder to save screenshots in")

// browser is a Chromium tab. Its methods end the test on an error.
type browser struct {
	*testing.T
	ctx context.Context
}

// openBrowser fails the test for anything on the console, where Chromium reports a refused or missing asset.
func openBrowser(t *testing.T) browser {
	path, err := exec.LookPath("chromium")
	labtest.Must(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	console, closed := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(closed)
		for message, err := range console {
			if err != nil {
				return
			}
			t.Errorf("on the console: %s", message)
		}
	}()
	t.Cleanup(func() { cancel(); <-closed })
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	labtest.Must(b, chromedp.Do(b.ctx, steps...))
}

// follow takes steps that lead to another page.
func (b browser) follow(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	response, err := chromedp.RunResponse(b.ctx, steps...)
	labtest.Must(b, err)
	if response.Status != 200 {
		b.Fatalf("%s: got %d", response.URL, response.Status)
	}
}

func evaluate[T any](b browser, expression string) T {
	b.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	labtest.Must(b, err)
	return result
}

func (b browser) text(selector string) string {
	b.Helper()
	return evaluate[string](b, "[...document.querySelectorAll(`"+selector+"`)].map(e => e.innerText).join('\\n')")
}

// look shows the page light, dark and on a phone. In each it must fit the width and follow the colour scheme.
func (b browser) look(name string) {
	b.Helper()
	for _, view := range []struct {
		name, scheme  string
		width, height int64
	}{{"phone", "light", 375, 1500}, {"dark", "dark", 1200, 2400}, {"light", "light", 1200, 900}} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}},
		})
		labtest.Must(b, err)
		b.do(chromedp.EmulateViewport(view.width, view.height))
		if width := evaluate[int64](b, "document.documentElement.scrollWidth"); width > view.width {
			b.Errorf("%s, %s: %d pixels wide", name, view.name, width)
		}
		red := evaluate[int](b, `Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0])`)
		if dark := red < 128; dark != (view.scheme == "dark") {
			b.Errorf("%s, %s: the background has a red of %d", name, view.name, red)
		}
		if *screenshots != "" {
			image, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			labtest.Must(b, err)
			labtest.Must(b, os.WriteFile(filepath.Join(*screenshots, name+"-"+view.name+".png"), image, 0o644))
		}
	}
}
