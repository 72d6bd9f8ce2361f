package config

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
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
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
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
