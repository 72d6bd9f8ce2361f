package config

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

type signer = func(request *http.Request, body []byte) error

// signerFor returns the function that signs a target's requests, or nil.
func (r *Run) signerFor(request Request) (signer, error) {
	switch {
	case request.SignCmd.line != "" && request.AWSSigV4 != "":
		return nil, errors.New("give --sign-cmd or --aws-sigv4, not both")
	case request.SignCmd.line != "":
		return request.SignCmd.sign, nil
	case request.AWSSigV4 == "":
		return nil, nil
	}
	keys := aws.Credentials{
		AccessKeyID: os.Getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY"),
		SessionToken: os.Getenv("AWS_SESSION_TOKEN"),
	}
	if id, secret, _ := strings.Cut(request.User, ":"); request.User != "" {
		keys = aws.Credentials{AccessKeyID: id, SecretAccessKey: secret}
	}
	r.redactor.Add(keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken)
	if !keys.HasKeys() {
		return nil, errors.New("--aws-sigv4 needs --user KEY:SECRET, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	return awsSigner(request.AWSSigV4, keys)
}

func awsSigner(provider string, keys aws.Credentials) (signer, error) {
	parts := append(strings.Split(strings.ToLower(provider), ":"), "", "", "")
	if parts[0] != "aws" || parts[1] != "amz" && parts[1] != "" {
		return nil, errors.New("--aws-sigv4: write aws:amz or aws:amz:REGION:SERVICE; sign for others with --sign-cmd")
	}
	return func(request *http.Request, body []byte) error {
		regionOfHost, serviceOfHost := awsScope(request.URL.Hostname())
		region, service := cmp.Or(parts[2], regionOfHost), cmp.Or(parts[3], serviceOfHost)
		if region == "" || service == "" {
			return errors.New("the host names no region and service; write --aws-sigv4 aws:amz:REGION:SERVICE")
		}
		sum := sha256.Sum256(body)
		if service == "s3" {
			request.Header.Set("X-Amz-Content-Sha256", hex.EncodeToString(sum[:]))
		}
		return sigv4.NewSigner().SignHTTP(request.Context(), keys, request, hex.EncodeToString(sum[:]), service, region,
			time.Now(), func(options *sigv4.SignerOptions) { options.DisableURIPathEscaping = service == "s3" })
	}, nil
}

// awsScope reads a host such as ID.execute-api.eu-west-1.amazonaws.com.
func awsScope(host string) (region, service string) {
	rest, isAWS := strings.CutSuffix(host, ".amazonaws.com")
	if labels := strings.Split(rest, "."); isAWS && len(labels) > 1 {
		return labels[len(labels)-1], labels[len(labels)-2]
	}
	return "", ""
}

// sign gives the command a request, and adds the headers that it prints.
func (c Command) sign(request *http.Request, body []byte) error {
	headers := map[string]string{}
	for name, values := range request.Header {
		headers[name] = strings.Join(values, ", ")
	}
	input, err := json.Marshal(struct {
		Method  string            `json:"method"`
		URL     string            `json:"url"`
		Headers map[string]string `json:"headers"`
		Body    []byte            `json:"body"`
	}{request.Method, request.URL.String(), headers, append([]byte{}, body...)})
	if err != nil {
		return err
	}
	printed, err := c.output(request.Context(), commandInput{stdin: bytes.NewReader(input)})
	var signed Headers
	isWellFormed := true
	for line := range strings.Lines(printed) {
		isWellFormed = isWellFormed && (strings.TrimSpace(line) == "" || signed.Set(line) == nil)
	}
	if err == nil && (!isWellFormed || len(signed) == 0) {
		err = errors.New("it must print a line 'Name: value' for each header, and nothing else")
	}
	if err != nil {
		return fmt.Errorf("--sign-cmd: %w", err)
	}
	maps.Copy(request.Header, signed)
	return nil
}
