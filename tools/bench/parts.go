package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A contender is a server under one job.
type contender struct {
	name   string
	server launcher
	job    job
	warmUp time.Duration

	process  *process
	readings []reading
}

func (b *bench) comparePeers(ctx context.Context) error {
	text, err := os.ReadFile(b.document)
	if err != nil {
		return err
	}
	text = regexp.MustCompile(`(openapi"?: *"?)3\.0\.\d`).ReplaceAll(text, []byte("${1}3.1.0"))
	newer, err := b.write("3.1"+filepath.Ext(b.document), text)
	if err != nil {
		return err
	}
	all := []*contender{
		{name: "bare net/http", server: b.floor, job: b.job},
		{name: "idemspec, new key", server: b.mock(b.document), job: b.job},
		{name: "idemspec, replay", server: b.mock(b.document), job: b.job.replayed()},
		{name: "idemspec, new key, OpenAPI 3.1", server: b.mock(newer), job: b.job},
	}
	if b.peers != "" {
		if err := b.installPeers(ctx); err != nil {
			return err
		}
		wireMock, err := b.wireMock()
		if err != nil {
			return err
		}
		prism := b.prism("mock", b.document)
		all = append(all, &contender{name: "WireMock " + wireMockVersion, server: wireMock, job: b.job, warmUp: b.warmUp},
			&contender{name: "Prism " + prismVersion, server: prism, job: b.job, warmUp: b.warmUp / 7})
	}
	return b.compare(ctx, all)
}

// compareProxies puts each proxy in front of the bare server. Only the proxy's own CPU is counted.
func (b *bench) compareProxies(ctx context.Context) error {
	upstream, err := launch(ctx, b.floor, b.job)
	if err != nil {
		return err
	}
	defer upstream.stop()
	all := []*contender{
		{name: "bare net/http", server: b.floor, job: b.job},
		{name: "idemspec proxy, new key", server: b.idemspec("proxy", "http://"+upstream.address), job: b.job},
	}
	if b.peers != "" {
		if err := b.installPeers(ctx); err != nil {
			return err
		}
		prism := b.prism("proxy", b.document, "http://"+upstream.address)
		all = append(all, &contender{name: "prism proxy " + prismVersion, server: prism, job: b.job, warmUp: b.warmUp / 7})
	}
	return b.compare(ctx, all)
}

// takeTurns measures the servers in turn, round after round, so that a drift of the machine affects all alike.
// It calls report while they still run.
func (b *bench) takeTurns(ctx context.Context, all []*contender, report func([]*contender)) (err error) {
	for _, c := range all {
		if c.process, err = launch(ctx, c.server, c.job); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		defer c.process.stop()
		if _, err := b.load(ctx, c.process.address, c.job, c.warmUp); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	for range b.rounds {
		for _, c := range all {
			r, err := b.measure(ctx, c.process, c.job)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.readings = append(c.readings, r)
		}
	}
	report(all)
	return nil
}

func (b *bench) compare(ctx context.Context, all []*contender) error {
	return b.takeTurns(ctx, all, func(all []*contender) {
		fmt.Printf("\nA body of %d bytes and an answer of %d:\n\n", len(b.job.body), len(b.job.answer))
		printCosts(all, "bare")
	})
}

// printCosts compares each server with the first, which the heading calls base.
func printCosts(all []*contender, base string) {
	fmt.Printf("| Server | CPU µs a request | × %s | Requests a second | First answer | Memory at the end |\n", base)
	fmt.Println("|---|--:|--:|--:|--:|--:|")
	for _, c := range all {
		r := median(c.readings)
		fmt.Printf("| %s | %.1f | %.2f | %.0f | %d ms | %d MB |\n", c.name, r.cpu, r.cpu/median(all[0].readings).cpu,
			r.perSecond, c.process.startUp.Milliseconds(), c.process.residentMB())
	}
}

// compareWork measures the bundled APIs, each job once on a server of its own.
func (b *bench) compareWork(ctx context.Context) error {
	const jsonType, multipartType = "application/json", "multipart/form-data; boundary=b"
	upload := func(size int) string {
		const part = "--b\r\nContent-Disposition: form-data; name="
		return part + "item\r\n\r\nposter\r\n" + part + "qty\r\n\r\n1\r\n" + part + "file; filename=f.bin\r\n\r\n" +
			strings.Repeat("\x00\x01art\r\nwork", size/11) + "\r\n--b--\r\n"
	}
	const row = `<tr><td class=\"item\">Книга</td><td>12.50</td></tr>\n`
	const form = "item=book&qty=1&tags[0]=gift&shipping[address][city]=Lisbon"
	html := `{"source":"html","html":"` + strings.Repeat(row, 5e6/len(row)) + `"}`
	fmt.Println("\n| Request, with a new key | CPU µs a request | Requests a second |\n|---|--:|--:|")
	for _, c := range []contender{
		{name: "order, JSON", job: bundledJob("/orders", jsonType, `{"item":"book","qty":1}`)},
		{name: "order, nested form", job: bundledJob("/orders", "application/x-www-form-urlencoded", form)},
		{name: "order, multipart with 10 kB", job: bundledJob("/orders", multipartType, upload(10e3))},
		{name: "order, multipart with 5 MB", job: bundledJob("/orders", multipartType, upload(5e6))},
		{name: "PNG, 1280 × 720", job: bundledJob("/take", jsonType, `{"url":"https://example.com"}`)},
		{name: "JPEG, 1280 × 720", job: bundledJob("/take", jsonType, `{"url":"https://example.com","format":"jpeg"}`)},
		{name: "PDF", job: bundledJob("/api/v1/convert", jsonType, `{"source":"html","html":"<h1>Счёт</h1>"}`)},
		{name: "PDF from 5 MB of HTML", job: bundledJob("/api/v1/convert", jsonType, html)},
	} {
		p, err := launch(ctx, b.mock("--max-account-storage", "1GiB"), c.job)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		r, err := b.measure(ctx, p, c.job)
		if p.stop(); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		fmt.Printf("| %s | %.0f | %.0f |\n", c.name, r.cpu, r.perSecond)
	}
	return nil
}

func (b *bench) timeStart(ctx context.Context) error {
	var times []time.Duration
	for range 21 {
		p, err := launch(ctx, b.mock(), bundledJob("/take", "application/json", `{"url":"https://example.com"}`))
		if err != nil {
			return err
		}
		p.stop()
		times = append(times, p.startUp)
	}
	slices.Sort(times)
	fmt.Printf("\nFrom launch to the first screenshot, on the bundled document: %d ms (the median of %d; at most %d ms)\n",
		times[len(times)/2].Milliseconds(), len(times), times[len(times)-1].Milliseconds())
	return nil
}
