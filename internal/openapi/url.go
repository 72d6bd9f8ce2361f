package openapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// fetchTimeout bounds all the downloads of one document together.
const fetchTimeout = time.Minute

var errURL = errors.New("it is a URL, which is followed only with --allow-urls")

// IsURL reports whether a document is named by a URL, and not by a path.
func IsURL(source string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(source), "://")
	return found && (scheme == "http" || scheme == "https")
}

// Download reads a document from a server. References within that server are followed, as those in a folder are.
func Download(source string, options Options) (*Document, error) {
	address, err := url.Parse(source)
	if err != nil || address.Host == "" {
		return nil, errors.New("the document's URL is malformed; write one such as http://localhost:8000/openapi.json")
	}
	main := &file{name: nameOf(address), url: address}
	text, mediaType, err := download(address, time.Now(), MaxSize)
	var document *Document
	if err == nil {
		if document, err = read(main, text, options); err == nil || mediaType != "text/html" {
			return document, err
		}
		err = errors.New("this is a web page")
	}
	cure := "Name the document itself, such as /openapi.json of FastAPI or /v3/api-docs of Spring"
	if _, isUnreached := errors.AsType[*net.OpError](err); isUnreached {
		cure = "Start its server, or name a file"
	}
	return nil, fmt.Errorf("%s: %w. %s", main.name, err, cure)
}

// nameOf leaves out the parts of a URL that may hold a credential.
func nameOf(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// fetch returns what a reference names.
func (r *reader) fetch(address *url.URL) ([]byte, error) {
	home := cmp.Or(r.root.file.url, &url.URL{})
	if isOwn := address.Scheme == home.Scheme && address.Host == home.Host; !isOwn && !r.AllowURLs {
		return nil, errURL
	}
	text, _, err := download(address, r.started, MaxSize-r.size)
	return text, err
}

func download(address *url.URL, started time.Time, limit int) (text []byte, mediaType string, err error) {
	ctx, cancel := context.WithDeadline(context.Background(), started.Add(fetchTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, "", errors.Unwrap(err) // without the URL
	}
	request.Header.Set("Accept", "application/json, application/yaml;q=0.9, */*;q=0.8")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, "", errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, "", fmt.Errorf("its server answered %d", response.StatusCode)
	}
	mediaType, _, _ = mime.ParseMediaType(response.Header.Get("Content-Type")) // empty if that is malformed
	text, err = readAll(nameOf(address), response.Body, limit)
	return text, mediaType, err
}
