// Package config turns flags and idemspec.yaml into a run of the suite.
//
// The structs in this file are the one description of the settings. Their tags give the name in the file,
// the flag, the help, the JSON Schema and the reference in the docs.
//
//nolint:lll // A struct tag cannot be wrapped.
package config

import (
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/spec"
)

// Settings are all that flags or a file can say.
type Settings struct {
	Operation `yaml:",inline"`
	Selection Selection `yaml:",inline" group:"Which checks"`
	Safety    Safety    `yaml:",inline" group:"Doing no harm"`
	Network   Network   `yaml:",inline" group:"Network"`
	Gate      Gate      `yaml:",inline" group:"Gate"`
	Output    Output    `yaml:",inline" group:"Output"`
	SelfTest  SelfTest  `yaml:",inline" group:"Self-test"`
}

// An Operation is the settings that may differ from one operation to the next.
type Operation struct {
	Request  Request  `yaml:",inline" group:"Request"`
	Document Document `yaml:",inline" group:"OpenAPI"`
	Promises Promises `yaml:",inline" group:"Contract"`
	Inputs   Inputs   `yaml:",inline" group:"Inputs that unlock checks"`
}

// Request is a request that the target accepts.
type Request struct {
	Name     string   `yaml:"name" arg:"NAME" help:"what reports and baselines call the operation"`
	URL      string   `yaml:"url" arg:"URL" help:"the endpoint, or the API's base if the path comes from OpenAPI"`
	Method   string   `yaml:"method" flag:"request,X" arg:"METHOD" help:"the method (default POST)"`
	Headers  Headers  `yaml:"headers" flag:"header,H" arg:"'Name: value'" help:"a request header; repeatable"`
	User     string   `yaml:"user" flag:"user,u" arg:"USER:PASSWORD" help:"credentials for basic authentication"`
	TokenCmd Command  `yaml:"tokenCmd" arg:"CMD" help:"prints a token, and runs again after a 401; sent as a bearer token, or in place of {{token}} in a header"`
	SignCmd  Command  `yaml:"signCmd" arg:"CMD" help:"signs each request: reads it as JSON, and prints 'Name: value' lines"`
	AWSSigV4 string   `yaml:"awsSigv4" arg:"PROVIDER" help:"signs each request for AWS, as in curl: aws:amz[:REGION:SERVICE], with --user or AWS_ACCESS_KEY_ID"`
	Data     Body     `yaml:"data" flag:"data,d" arg:"BODY|@FILE" help:"the sample body; {{unique}}, {{uuid}} and {{number}} are new for each key"`
	Form     Form     `yaml:"form" flag:"form,F" arg:"NAME=VALUE|NAME=@FILE" help:"a part of a multipart sample; repeatable"`
	Verbatim bool     `yaml:"verbatim" help:"send the sample byte for byte, with a byte-order mark or a last line end that it has"`
	Vary     []string `yaml:"vary" arg:"FIELD,..." help:"fields in which any value may be sent, and executed"`
	Keep     []string `yaml:"keep" arg:"FIELD,..." help:"fields that are never changed"`
	Setup    Steps    `yaml:"setup" arg:"'METHOD URL [BODY]'" help:"runs once for each new key; {{setup/id}} in the sample is /id of its answer; repeatable"`
	SetupCmd Steps    `yaml:"setupCmd" arg:"CMD" help:"the same from a command that prints JSON; runs before any --setup"`
	Cleanup  Texts    `yaml:"cleanup" arg:"'METHOD URL'" help:"removes each thing created, such as 'DELETE /orders/{id}'; also knows {location}, {/json/pointer} and {{setup/id}}; repeatable"`
}

// Document takes operations from OpenAPI.
type Document struct {
	OpenAPI            Path     `yaml:"openapi" arg:"FILE" help:"the document with the samples and contracts (default: the bundled one)"`
	IDs                []string `yaml:"operation" arg:"ID,..." help:"operations of the document; with a file that lists operations, the flag picks among those by name"`
	All                bool     `yaml:"all" help:"check every operation of the document that takes a key, and create what each acts on"`
	Skip               []string `yaml:"skipOperation" again:"-" arg:"ID,..." help:"operations that --all leaves out and that never make a parent, by id or glob"`
	Params             Params   `yaml:"params" flag:"param" arg:"NAME=VALUE" help:"a path, query or header parameter, or an id in the document's sample; repeatable"`
	AllowExternalFiles bool     `yaml:"allowExternalFiles" help:"follow references to files outside the document's folder"`
	AllowURLs          bool     `yaml:"allowUrls" help:"follow references to URLs"`
}

// Promises make up the contract.
type Promises struct {
	Profile   string        `yaml:"profile" arg:"NAME|FILE" help:"a bundled profile or a contract file (default: the operation's contract, or core)"`
	Contract  yaml.Node     `yaml:"contract" flag:"-" help:"facts that refine the profile"`
	KeyHeader string        `yaml:"keyHeader" arg:"NAME" help:"the header that carries the key"`
	KeyQuery  string        `yaml:"keyQuery" arg:"NAME" help:"the query parameter that carries the key"`
	KeyMember string        `yaml:"keyMember" arg:"NAME" help:"the member of the body that carries the key"`
	Identity  spec.Identity `yaml:"identity" arg:"WHERE" help:"what tells two executions apart: /json/pointer, header:Name or body (default: inferred)"`
	TTL       time.Duration `yaml:"ttl" arg:"DURATION" help:"how long keys are kept; waited out if it is at most --max-wait"`
}

// Inputs each unlock some checks.
type Inputs struct {
	OtherData     Body     `yaml:"otherData" arg:"BODY|@FILE" help:"a second valid request; each field in which it differs is tried alone, with that value"`
	Counter       Texts    `yaml:"counter" arg:"'URL#/pointer'" help:"a number that executions move, or an array's length; also 'URL#header:Name'; repeatable"`
	CounterHeader Headers  `yaml:"counterHeader" arg:"'Name: value'" help:"the counters' own credentials, in place of the target's"`
	CounterCmd    Commands `yaml:"counterCmd" arg:"CMD" help:"prints such a number; repeatable"`
	Downstream    Texts    `yaml:"downstream" arg:"URL" help:"an idemspec mock or proxy through which the target calls its provider or sends its webhooks; repeatable"`
	OtherTenant   Headers  `yaml:"otherTenant" arg:"'Name: value'" help:"the credential of an unrelated account"`
	SameAccount   Headers  `yaml:"sameAccount" arg:"'Name: value'" help:"a second credential of the same account"`
	OtherURL      string   `yaml:"otherUrl" arg:"URL" help:"a second operation that takes the same body"`
	Origin        string   `yaml:"origin" arg:"URL" help:"the web origin for which CORS is checked (default http://localhost:3000)"`
	FailingData   Body     `yaml:"failingData" arg:"BODY|@FILE" help:"a valid request whose execution fails"`
	SlowData      Body     `yaml:"slowData" arg:"BODY|@FILE" help:"a valid request whose execution is slow"`
	OversizedData Body     `yaml:"oversizedData" arg:"BODY|@FILE" help:"a valid request whose result is too large to store"`
	Between       Steps    `yaml:"between" arg:"'METHOD URL [BODY]'" help:"changes the world between a request and its retry; runs once, last of all"`
	Replica       string   `yaml:"replica" arg:"URL" help:"another instance of the endpoint"`
	RestartCmd    Command  `yaml:"restartCmd" arg:"CMD" help:"restarts the target"`
	Clock         string   `yaml:"clock" arg:"URL" help:"moves the target's clock when sent {\"advance\":\"25h\"}, as the mock's /_idemspec/clock does"`
}

// Selection picks checks.
type Selection struct {
	Only        []string `yaml:"only" again:"-" arg:"CHECK,..." help:"run only these checks, by id, area or glob"`
	Skip        []string `yaml:"skip" again:"-" arg:"CHECK,..." help:"leave these checks out"`
	LabelFilter string   `yaml:"labelFilter" again:"-" arg:"EXPR" help:"a Ginkgo label expression over areas and levels, such as 'required && !expiry'"`
	Quick       bool     `yaml:"quick" help:"only the main faults, in at most 15 executions of a correct target; --setup and --downstream add more"`
}

// Safety bounds what a run does.
type Safety struct {
	DryRun        bool          `yaml:"dryRun" again:"-" help:"print the plan and send nothing"`
	Yes           bool          `yaml:"yes" flag:"yes,y" again:"-" help:"do not ask before calling another machine"`
	MaxExecutions int           `yaml:"maxExecutions" arg:"N" help:"a cap on the executions that answers and counters show (default: enough for a correct target)"`
	MaxRequests   int           `yaml:"maxRequests" arg:"N" help:"a cap on requests, which holds whatever the target hides (default: ample for the plan)"`
	Rate          float64       `yaml:"rate" arg:"N" help:"at most this many requests a second, on average"`
	MaxWait       time.Duration `yaml:"maxWait" arg:"DURATION" help:"the longest wait for a busy key, a restart, a counter or a retention (default 30s)"`
	Seed          int64         `yaml:"seed" again:"-" arg:"N" help:"fixes the order of checks and the changes to the sample"`
	State         Path          `yaml:"state" arg:"FILE" help:"carries keys from run to run, to check a long retention"`
}

// Network says how to reach the target.
type Network struct {
	Timeout  time.Duration `yaml:"timeout" arg:"DURATION" help:"the longest wait for one answer (default 30s)"`
	CACert   Path          `yaml:"cacert" arg:"FILE" help:"the certificate authorities to trust, as PEM"`
	Cert     Path          `yaml:"cert" arg:"FILE" help:"a client certificate, as PEM"`
	Key      Path          `yaml:"key" arg:"FILE" help:"its private key, unless that is in the same file"`
	Insecure bool          `yaml:"insecure" flag:"insecure,k" help:"do not verify the target's certificate"`
	Proxy    string        `yaml:"proxy" flag:"proxy,x" arg:"URL" help:"the proxy (default: HTTPS_PROXY or HTTP_PROXY)"`
	HTTP2    bool          `yaml:"http2" help:"speak only HTTP/2, also without TLS"`
}

// Gate says which results decide the exit code.
type Gate struct {
	Baseline      Path     `yaml:"baseline" again:"-" arg:"FILE" help:"known failures, which still run but do not fail the run"`
	WriteBaseline Path     `yaml:"writeBaseline" again:"-" arg:"FILE" help:"record this run's failures as known, keeping the reasons that the file has"`
	Strict        bool     `yaml:"strict" help:"let warnings fail the run"`
	Require       []string `yaml:"require" again:"-" arg:"CHECK,..." help:"checks that leave the run undecided if they are skipped; 'none' clears the config file's list"`
}

// Output says where reports go.
type Output struct {
	JSON     Path `yaml:"json" again:"-" arg:"FILE" help:"write the whole report as JSON; - is standard output"`
	JUnit    Path `yaml:"junit" again:"-" arg:"FILE" help:"write JUnit XML"`
	HTML     Path `yaml:"html" again:"-" arg:"FILE" help:"write one self-contained page, with the exchanges and a picture of each race"`
	Markdown Path `yaml:"markdown" again:"-" arg:"FILE" help:"write a job summary"`
	Verbose  bool `yaml:"verbose" flag:"verbose,v" again:"-" help:"list every operation, every check and the exchanges of each failure, and keep the bodies of passing checks in reports"`
}

// SelfTest runs the suite on the mock.
type SelfTest struct {
	Mock  bool   `yaml:"mock" help:"check a mock that is started for this run"`
	Fault string `yaml:"fault" arg:"NAME" help:"seed that mock with one fault"`
}

// A Path names a file. In a config file it is relative to that file.
type Path string

// Texts are the values of a flag that can be repeated, and in which a comma is no separator.
type Texts []string

// Set adds one.
func (t *Texts) Set(text string) error {
	*t = append(*t, text)
	return nil
}
