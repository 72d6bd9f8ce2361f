package executor

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/placeholder"
	"github.com/idemspec/idemspec/mockserver/store"
)

const (
	maxPages = 100
	// A PDF grows with its source, as a real one would, up to maxGrowth.
	maxGrowth = 1 << 20
	// oversize is just past the limit on one stored PDF.
	oversize = 20<<20 + 1
)

// oversized keeps a burst of small requests from building many large files at once.
var oversized sync.Mutex

var pointsPer = map[string]float64{"in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pt": 1, "px": 0.75}

func estimatePDF(c *Call) (seam.Work, error) {
	// Only page breaks count, so that the bill does not depend on how long the text is.
	pages := min(1+strings.Count(c.text("html"), "page-break-"), maxPages)
	delay, _ := time.ParseDuration(c.text("options.waitDelay")) // none, if an edited schema admits other text
	return seam.Work{Cost: int64(pages), Delay: max(delay, 0)}, nil
}

func convert(c *Call) (store.Outcome, error) {
	paper := placeholder.Paper{
		Width: points(c.text("options.paperWidth")), Height: points(c.text("options.paperHeight")), Pages: int(c.Work.Cost),
		Padding: min(len(c.Raw), maxGrowth),
	}
	if c.field("options.landscape") == true {
		paper.Width, paper.Height = paper.Height, paper.Width
	}
	if c.Oversized {
		oversized.Lock()
		defer oversized.Unlock()
		paper.Padding = oversize
	}
	response := answer(http.StatusOK, "application/pdf", placeholder.PDF(c.ID, paper))
	response.Header.Set("X-Pages-Rendered", strconv.Itoa(paper.Pages))
	return store.Outcome{Response: response}, nil
}

// points reads a length such as "8.5in", and keeps it within the sizes of page that viewers open.
func points(length string) float64 {
	split := max(len(length)-2, 0)
	number, _ := strconv.ParseFloat(length[:split], 64) // zero, if an edited schema admits other text
	return min(max(number*pointsPer[length[split:]], 72), 14400)
}

func readAccount(c *Call) (store.Outcome, error) {
	used, err := c.Store.Used(c.Context, c.Owner)
	if err != nil {
		return store.Outcome{}, err
	}
	now, err := c.Store.Now(c.Context)
	year, month, _ := now.UTC().Date()
	start := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	quota := cmp.Or(c.Plan.Quota, Unlimited)
	return store.Outcome{Response: answerJSON(http.StatusOK, encode(map[string]any{
		"user_id":      fmt.Sprintf("usr_%.8x", sha256.Sum256([]byte(c.Account))),
		"plan":         cmp.Or(c.Plan.Name, "business"),
		"period_start": start,
		"period_end":   start.AddDate(0, 1, 0),
		"usage":        map[string]int64{"pages_used": used, "pages_limit": quota, "pages_remaining": max(quota-used, 0)},
		"limits":       map[string]any{"requests_per_second": c.Plan.Rate, "burst": c.Plan.Burst},
	}))}, err
}
