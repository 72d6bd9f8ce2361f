package curl

import (
	"errors"
	"strings"
)

// An option of curl has the names "long" or "long,s", followed by "=" if it takes a value.
type option struct {
	names string
	apply func(r *request, value string) error
}

// sameAsOurs are the options that mean the same as the flag of idemspec with that name. To add one, add its names.
var sameAsOurs = []string{"cacert=", "cert,E=", "key=", "insecure,k", "proxy,x=", "aws-sigv4="}

func passedOn() (options []option) {
	for _, names := range sameAsOurs {
		name, _, _ := strings.Cut(strings.TrimSuffix(names, "="), ",")
		options = append(options, option{names, func(r *request, value string) error { return r.pass(name, value) }})
	}
	return options
}

// harmless are the options that change nothing in the request. The suite has its own ways to print, retry and
// negotiate. It asks for no compression, and reports a redirect in place of following it.
var harmless = []string{
	"silent,s", "show-error,S", "verbose,v", "include,i", "fail,f", "fail-with-body", "progress-bar,#",
	"no-progress-meter", "no-buffer,N", "output,o=", "write-out,w=", "dump-header,D=", "cookie-jar,c=", "disable,q",
	"retry=", "retry-delay=", "retry-max-time=", "retry-all-errors", "retry-connrefused", "connect-timeout=",
	"compressed", "location,L", "max-redirs=", "post301", "post302", "post303", "http2", "basic", "no-keepalive",
}

func ignored() (options []option) {
	for _, names := range harmless {
		options = append(options, option{names, func(*request, string) error { return nil }})
	}
	return options
}

// translated are the options that need more than a change of name, and those for which there is a better cure
// than removing them.
var translated = []option{
	{"url=", func(r *request, url string) error { r.urls = append(r.urls, url); return nil }},
	{"request,X=", func(r *request, method string) error { r.method = method; return nil }},
	{"user,u=", func(r *request, login string) error { r.user = login; return nil }},
	{"get,G", func(r *request, _ string) error { r.dataInQuery = true; return nil }},
	{"globoff,g", func(r *request, _ string) error { r.globOff = true; return nil }},
	{"path-as-is", func(r *request, _ string) error { r.pathAsIs = true; return nil }},
	{"http1.1", func(r *request, _ string) error { r.onlyHTTP1 = true; return nil }},
	{"http2-prior-knowledge", func(r *request, _ string) error { return r.pass("http2", "true") }},
	{"max-time,m=", (*request).setTimeout},

	{"header,H=", (*request).addHeader},
	{"cookie,b=", (*request).addCookie},
	{"user-agent,A=", func(r *request, agent string) error { return r.imply("User-Agent", agent) }},
	{"referer,e=", func(r *request, url string) error { return r.imply("Referer", strings.TrimSuffix(url, ";auto")) }},
	{"oauth2-bearer=", func(r *request, token string) error { return r.imply("Authorization", "Bearer "+token) }},

	{"data,d=", (*request).addData},
	{"data-ascii=", (*request).addData},
	{"data-raw=", (*request).addRaw},
	{"data-binary=", (*request).addBinary},
	{"data-urlencode=", (*request).addEncoded},
	{"json=", (*request).addJSON},
	{"form,F=", (*request).addPart},
	{"form-string=", (*request).addTextPart},

	{"upload-file,T=", refuse("write -X PUT --data-binary @FILE, with the file's Content-Type")},
	{"url-query=", refuse("write the parameter into the URL")},
	{"config,K=", refuse("write the options of that file on the line")},
	{"netrc,n", refuse("give the login with -u")},
	{"proxy-user,U=", refuse("write the login into the proxy's address: -x http://USER:PASSWORD@HOST:PORT")},
	{"resolve=", refuse("put that address in the URL, and the name in -H 'Host: NAME'")},
	{"digest", refuse("put a proxy that signs in before the API")},
	{"ntlm", refuse("put a proxy that signs in before the API")},
	{"negotiate", refuse("put a proxy that signs in before the API")},
}

func refuse(cure string) func(*request, string) error {
	return func(*request, string) error { return errors.New("it is not supported; " + cure) }
}
