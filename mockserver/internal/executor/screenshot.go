package executor

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math"
	"net/http"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/placeholder"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/store"
)

const (
	tasks    = "tasks"
	taskPath = "/v1/screenshots/"
	taskTTL  = 48 * time.Hour
)

type task struct {
	ID       string `json:"id"`
	Status   string `json:"status"`
	Format   string `json:"format,omitempty"`
	Width    int    `json:"width,omitempty"`
	Height   int    `json:"height,omitempty"`
	ImageURL string `json:"imageUrl,omitempty"`
}

func pixels(c *Call) (width, height float64) {
	scale := c.number("deviceScaleFactor", 1)
	return max(math.Round(c.number("width", 640)*scale), 1), max(math.Round(c.number("height", 480)*scale), 1)
}

func estimateScreenshot(c *Call) (seam.Work, error) {
	if width, height := pixels(c); width*height > placeholder.MaxPixels || max(width, height) > math.MaxUint16 {
		return seam.Work{}, problem.InField(problem.Invalid, "width", fmt.Sprintf(
			"the image would have %.6g by %.6g pixels, and may have %d in all; lower width, height or deviceScaleFactor",
			width, height, placeholder.MaxPixels))
	}
	return seam.Work{Cost: 1, Delay: time.Duration(c.number("delayMs", 0)) * time.Millisecond}, nil
}

func takeScreenshot(c *Call) (store.Outcome, error) {
	width, height := pixels(c)
	t := task{ID: c.ID, Status: "DONE", Format: "png", Width: int(width), Height: int(height)}
	t.ImageURL = taskPath + c.ID + "/image"
	if format := c.text("format"); format == "jpeg" || format == "jpg" {
		t.Format = "jpeg"
	}
	return store.Outcome{Response: t.image(), Objects: t.objects()}, nil
}

func (t task) image() store.Response {
	draw := placeholder.PNG
	if t.Format == "jpeg" {
		draw = placeholder.JPEG
	}
	return answer(http.StatusOK, "image/"+t.Format, draw(t.ID, image.Pt(t.Width, t.Height)))
}

func (t task) objects() []store.Object {
	return []store.Object{{Collection: tasks, ID: t.ID, Body: encode(t), TTL: taskTTL}}
}

func failedTask(c *Call) []store.Object { return task{ID: c.ID, Status: "ERROR"}.objects() }

func pendingTask(id string) store.Response {
	response := answerJSON(http.StatusAccepted, encode(task{ID: id, Status: "RUNNING"}))
	response.Header.Set("Location", taskPath+id)
	return response
}

func findTask(c *Call) (t task, err error) {
	body, err := c.Objects.Object(c.Context, c.Owner, tasks, c.Variables["id"])
	if errors.Is(err, store.ErrRunning) {
		return task{ID: c.Variables["id"], Status: "RUNNING"}, nil
	}
	if err != nil {
		return t, err
	}
	return t, json.Unmarshal(body, &t)
}

func readTask(c *Call) (store.Outcome, error) {
	t, err := findTask(c)
	return store.Outcome{Response: answerJSON(http.StatusOK, encode(t))}, err
}

func readImage(c *Call) (store.Outcome, error) {
	t, err := findTask(c)
	if err != nil {
		return store.Outcome{}, err
	}
	if t.ImageURL == "" {
		return store.Outcome{}, problem.New(problem.NotFound, "The task has no image: its status is "+t.Status+".")
	}
	return store.Outcome{Response: t.image()}, nil
}

func readUsage(c *Call) (store.Outcome, error) {
	used, err := c.Store.Used(c.Context, c.Owner)
	return store.Outcome{Response: answerJSON(http.StatusOK, fmt.Appendf(nil, `{"used":%d}`, used))}, err
}
