package scenario

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// PreferHeader is the request header of RFC 7240, in which a client may ask for a documented response.
const PreferHeader = "Prefer"

const (
	code    = "code"
	example = "example"
)

// A Preference names one of an operation's documented responses. The zero value is its usual success.
type Preference struct {
	Code    int
	Example string
}

var preference = regexp.MustCompile(`(?i)(?:^|[,;])\s*(code|example)\s*=\s*("[^"]*"|[^,;]*)`)

// Preferred reads a header such as "Prefer: code=402, example=card_declined". It ignores all other preferences.
func Preferred(header http.Header) (p Preference, err error) {
	for _, value := range header[PreferHeader] {
		for _, found := range preference.FindAllStringSubmatch(value, -1) {
			if err := p.set(strings.ToLower(found[1]), found[2]); err != nil {
				return Preference{}, fmt.Errorf("%s: %w", PreferHeader, err)
			}
		}
	}
	return p, nil
}

func (p *Preference) set(name, value string) (err error) {
	value = strings.Trim(value, "\" \t")
	if name == example {
		if p.Example = value; value == "" {
			return errors.New("example needs the name of one, as in example=card_declined")
		}
		return nil
	}
	if p.Code, err = strconv.Atoi(value); err != nil || p.Code < http.StatusOK || p.Code > 599 {
		return errors.New("code needs a status from 200 to 599, as in code=402")
	}
	return nil
}

func (p Preference) words() (words []string) {
	if p.Code != 0 {
		words = append(words, code+"="+strconv.Itoa(p.Code))
	}
	if p.Example != "" {
		words = append(words, example+"="+p.Example)
	}
	return words
}
