package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"time"

	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

// Polling sees every way of saving a file, on every kind of file system, mounts in containers too.
const reloadPoll = 200 * time.Millisecond

// documentVersions follows a document through its edits.
type documentVersions struct {
	load   func() (*spec.Document, error)
	latest *spec.Document
	// seen is how each file looked when it was last read.
	seen map[string]string
}

func (v *documentVersions) next() (*spec.Document, error) {
	before := v.stamps()
	document, err := v.load()
	if err == nil {
		v.latest = document
	}
	// A file that changed while it was read is read again.
	v.seen = v.stamps()
	for file := range v.seen {
		if stamp, known := before[file]; known {
			v.seen[file] = stamp
		}
	}
	return document, err
}

func (v *documentVersions) stamps() map[string]string {
	if v.latest == nil {
		return nil
	}
	stamps := map[string]string{}
	for _, file := range v.latest.Files {
		stamps[file] = "missing"
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			stamps[file] = fmt.Sprint(info.ModTime().UnixNano(), info.Size())
		}
	}
	return stamps
}

func (v *documentVersions) watch(ctx context.Context, server *mockserver.Server, out io.Writer) {
	for tick := time.Tick(reloadPoll); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if maps.Equal(v.stamps(), v.seen) {
			continue
		}
		if err := server.Reload(v.next); err != nil {
			fmt.Fprintf(out, "The edit is not served, and the last good document stays: %v\n", err)
		} else {
			fmt.Fprintf(out, "Reloaded %s", summaryOf(v.latest))
		}
	}
}
