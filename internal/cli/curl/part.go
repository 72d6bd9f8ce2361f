package curl

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/idemspec/idemspec/internal/media"
)

// A Part is the value of -F: "name=text", "name=<FILE" for text from a file, or "name=@FILE" for an upload, each
// with an optional ";type=…" and ";filename=…". The text and the names of files may stand in double quotes.
type Part struct {
	Name string
	// Text is the content, unless File names it.
	Text, File string
	Type       string
	// FileName may be empty though the part is sent as a file.
	FileName string
	IsFile   bool
}

var (
	quotedWord   = regexp.MustCompile(`(?s)^\s*"((?:[^"\\]|\\.)*)"\s*(;|$)`)
	optionStart  = regexp.MustCompile(`(?i);\s*(type|filename)=`)
	curlOnlyWord = regexp.MustCompile(`(?i);\s*(headers|encoder)=`)
	unquote      = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace
	quote        = strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace
)

// ParsePart reads the value of idemspec's own -F. Where curl would drop some of a text that is not in quotes,
// such as its spaces or what follows a semicolon, it keeps all of it.
func ParsePart(value string) (Part, error) {
	return parsePart(value, func(bare string) (string, error) { return bare, nil })
}

// parsePart calls readBare for each word that is not in quotes.
func parsePart(value string, readBare func(string) (string, error)) (Part, error) {
	name, rest, found := strings.Cut(value, "=")
	if !found || name == "" {
		return Part{}, errors.New("write a part as name=value or name=@FILE")
	}
	p := Part{Name: name, IsFile: strings.HasPrefix(rest, "@")}
	content := &p.Text
	if isMarkup := strings.Contains(rest, ">"); p.IsFile || strings.HasPrefix(rest, "<") && !isMarkup {
		content, rest = &p.File, rest[1:]
	}
	var err error
	if *content, rest, err = cutWord(rest, readBare); content == &p.File && p.File == "" {
		return Part{}, cmp.Or(err, errors.New("write the name of a file after @ or <"))
	}
	if p.IsFile {
		p.FileName = path.Base(strings.ReplaceAll(p.File, `\`, "/"))
	}
	for rest != "" && err == nil {
		start := optionStart.FindString(rest)
		if rest = rest[len(start):]; strings.HasSuffix(strings.ToLower(start), "filename=") {
			p.IsFile = true
			p.FileName, rest, err = cutWord(rest, readBare)
			continue
		}
		if p.Type != "" {
			return Part{}, errors.New("give ;type= once")
		}
		p.Type, rest = cutBare(rest) // it has parameters of its own, after further semicolons
		p.Type = strings.TrimSpace(p.Type)
	}
	if strings.ContainsAny(p.Type, "\r\n") || curlOnlyWord.MatchString(p.Type) {
		return Part{}, errors.New("only a media type and its parameters may follow ;type=")
	}
	return p, err
}

// cutWord returns the word at the start of a text, and the options after it.
func cutWord(text string, readBare func(string) (string, error)) (word, options string, err error) {
	if at := quotedWord.FindStringSubmatchIndex(text); at != nil {
		if stray, options := cutBare(text[at[4]:]); strings.Trim(stray, "; ") == "" {
			return unquote(text[at[2]:at[3]]), options, nil
		}
	}
	word, options = cutBare(text)
	word, err = readBare(word)
	return word, options, err
}

func cutBare(text string) (word, options string) {
	if at := optionStart.FindStringIndex(text); at != nil {
		return text[:at[0]], text[at[0]:]
	}
	return text, ""
}

// String returns the part as a value of -F.
func (p Part) String() string {
	text := p.Name + "=" + word(p.Text)
	isUpload := p.File != "" && p.IsFile
	switch {
	case isUpload:
		text = p.Name + "=@" + word(p.File)
	case p.File != "":
		text = p.Name + "=<" + word(p.File)
	}
	if p.Type != "" {
		text += ";type=" + p.Type
	}
	if p.IsFile && (!isUpload || p.FileName != path.Base(p.File)) {
		text += ";filename=" + word(p.FileName)
	}
	return text
}

var needsQuotes = regexp.MustCompile(`^[\s"@<(]|[;,]|\s$`)

func word(text string) string {
	if needsQuotes.MatchString(text) {
		return `"` + quote(text) + `"`
	}
	return text
}

func (r *request) addTextPart(value string) error {
	name, text, found := strings.Cut(value, "=")
	if !found || name == "" {
		return errors.New("write a part as name=value")
	}
	r.parts = append(r.parts, Part{Name: name, Text: text})
	return nil
}

var errUnquoted = errors.New(`curl would not send all of this value; put it in double quotes, as in 'name="a;b"', ` +
	"or give it with --form-string. Of the options after it, only ;type= and ;filename= are supported")

// addPart reads -F exactly as curl does, and refuses where curl would drop or nest something.
func (r *request) addPart(value string) error {
	_, content, _ := strings.Cut(value, "=")
	isUpload := strings.HasPrefix(content, "@")
	p, err := parsePart(value, func(bare string) (string, error) {
		bare = strings.TrimSpace(strings.TrimRight(bare, "; "))
		if strings.Contains(bare, ";") || isUpload && strings.Contains(bare, ",") ||
			strings.HasPrefix(bare, `"`) && strings.Contains(bare[1:], `"`) {
			return "", errUnquoted
		}
		return bare, nil
	})
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(content, "(") || strings.HasPrefix(content, "<") && (p.File == "" || p.IsFile):
		return errUnquoted
	case p.Type != "" && !strings.Contains(p.Type, "/"):
		return errors.New("write the type as type/subtype")
	}
	p.Type = cmp.Or(p.Type, defaultType(p))
	r.parts = append(r.parts, p)
	return nil
}

// types are the only ones that curl knows by the name of a file.
var types = map[string]string{
	".gif": "image/gif", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".svg": "image/svg+xml",
	".txt": "text/plain", ".htm": "text/html", ".html": "text/html", ".pdf": "application/pdf", ".xml": "application/xml",
}

func defaultType(p Part) string {
	known := cmp.Or(types[strings.ToLower(path.Ext(p.FileName))], types[strings.ToLower(path.Ext(p.File))])
	switch {
	case known == "" && p.IsFile && p.File != "":
		return media.Bytes
	case known == "text/plain" && !p.IsFile:
		return ""
	}
	return known
}

var escapeName = strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A").Replace

func (r *request) formFlags() (flags []Flag, err error) {
	if given := r.contentType(); given != "" && given != media.Multipart {
		return nil, errors.New("-F sends multipart/form-data, and the line names another Content-Type; remove that -H")
	}
	for _, p := range r.parts {
		if strings.Contains(p.Name+p.FileName, `\`) {
			return nil, errors.New("--form: servers disagree on a backslash in the name of a part or a file; rename it")
		}
		p.Name, p.FileName = escapeName(p.Name), escapeName(p.FileName)
		flags = append(flags, Flag{"form", p.String()})
	}
	return flags, nil
}
