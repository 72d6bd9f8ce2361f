package config

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/idemspec/idemspec/suite"
)

// TLSConfig returns the settings for TLS, or nil if there are none.
func (n Network) TLSConfig() (*tls.Config, error) {
	if n.CACert == "" && n.Cert == "" && n.Key == "" && !n.Insecure {
		return nil, nil
	}
	config := &tls.Config{InsecureSkipVerify: n.Insecure}
	if n.CACert != "" {
		authorities, err := readPEM(n.CACert)
		if err != nil {
			return nil, fmt.Errorf("--cacert: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--cacert: %s holds no PEM certificate (-----BEGIN CERTIFICATE-----)", n.CACert)
		}
	}
	if n.Cert == "" {
		if n.Key != "" {
			return nil, errors.New("--key is the private key of a client certificate, and needs --cert")
		}
		return config, nil
	}
	certificate, certErr := readPEM(n.Cert)
	key, keyErr := readPEM(cmp.Or(n.Key, n.Cert))
	pair, pairErr := tls.X509KeyPair(certificate, key)
	if err := cmp.Or(certErr, keyErr, pairErr); err != nil {
		return nil, fmt.Errorf("--cert and --key: %w", err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

func readPEM(name Path) ([]byte, error) {
	saved, err := os.ReadFile(string(name))
	return asTyped(saved), err
}

func (n Network) proxyURL() (*url.URL, error) {
	if n.Proxy == "" {
		return nil, nil
	}
	address := n.Proxy
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	proxy, err := url.Parse(address)
	if err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, errors.New("--proxy: write it as http://host:port, https://host:port or socks5://host:port")
	}
	return proxy, nil
}

// remoteClock returns a function that moves the clock at an address, which may be relative to base.
func remoteClock(base, address string, run *suite.Config) (func(context.Context, time.Duration) error, error) {
	from, baseErr := url.Parse(base)
	clock, clockErr := url.Parse(address)
	if baseErr != nil || clockErr != nil {
		return nil, errors.New("--clock, or the target's address, is not a valid URL")
	}
	endpoint := from.ResolveReference(clock).String()
	transport := &http.Transport{
		TLSClientConfig: run.TLS.Clone(), Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true,
	}
	if run.Proxy != nil {
		transport.Proxy = http.ProxyURL(run.Proxy)
	}
	client := &http.Client{
		Transport: transport, Timeout: cmp.Or(run.Timeout, suite.DefaultTimeout),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return func(ctx context.Context, by time.Duration) error {
		body := fmt.Appendf(nil, `{"advance":%q}`, by)
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/json")
		response, err := client.Do(request)
		if err != nil {
			return fmt.Errorf("--clock: %w", err)
		}
		defer response.Body.Close()
		if response.StatusCode/100 != 2 {
			return fmt.Errorf("--clock: the answer was %d", response.StatusCode)
		}
		return nil
	}, nil
}
