package sqlite

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/idemspec/idemspec/mockserver/store"
)

// secretFile reads the secret beside a store. Only a new store gets a new one: an old store without its
// secret cannot be read, and must not look as if it had one.
func secretFile(path string, isNew bool) (string, error) {
	saved, err := os.ReadFile(path)
	switch {
	case err == nil && len(saved) == 0:
		return "", fmt.Errorf("%w, and %s is empty", store.ErrWeakSecret, path)
	case err == nil:
		secret, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(saved))
		return secret, err
	case !errors.Is(err, fs.ErrNotExist):
		return "", err
	case !isNew:
		return "", fmt.Errorf("%w: none was given, and %s is missing", store.ErrWrongSecret, path)
	}
	secret := rand.Text() + rand.Text()
	return secret, writePrivate(path, secret+"\n")
}

// writePrivate leaves either no file or the whole of one, which only its owner can read.
func writePrivate(path, text string) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
