package sqlstore

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/mockserver/store/internal/pack"
)

const (
	minSecretLength = 16
	// prefixSize is enough that no other id starts with a namespace's prefix by chance.
	prefixSize = 16
)

var errDamaged = errors.New("a stored record is damaged, or was changed by something else")

// A crypter keeps the database from knowing anything that a client sent or was sent. What is only looked
// up is hashed, with a key so that guesses cannot be tried. What must be read back is sealed.
type crypter struct {
	hashKey []byte
	cipher  cipher.AEAD
}

func newCrypter(source SecretSource, isNew bool, salt []byte) (*crypter, error) {
	secret, err := source(isNew)
	if err != nil {
		return nil, err
	}
	// A secret that passed through a file or a shell often gains a line end.
	if secret = strings.TrimSpace(secret); len(secret) < minSecretLength {
		return nil, store.ErrWeakSecret
	}
	keys, err := hkdf.Key(sha256.New, []byte(secret), salt, "idemspec store", 64)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[32:])
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return &crypter{hashKey: keys[:32], cipher: gcm}, err
}

func (c *crypter) hash(parts ...string) []byte {
	mac := hmac.New(sha256.New, c.hashKey)
	mac.Write(pack.Strings(nil, parts...))
	return mac.Sum(nil)
}

func (c *crypter) secretCheck() []byte { return c.hash("secret check") }

// prefix starts the id of each key, account and object of a namespace. The usual namespace has none.
func (c *crypter) prefix(namespace string) []byte {
	if namespace == "" {
		return nil
	}
	return c.hash("namespace", namespace)[:prefixSize]
}

func (c *crypter) accountID(account string) []byte {
	return slices.Concat(c.prefix(store.NamespaceOf(account)), c.hash("account", account))
}

// keyIDs returns the id of a claim's row, and then the ids that the first release may have given it.
func (c *crypter) keyIDs(claim store.Claim) (ids [][]byte) {
	prefix := c.prefix(store.NamespaceOf(claim.Account))
	if claim.Key.Value == "" {
		return append(ids, slices.Concat(prefix, c.hash("unkeyed", claim.Execution)))
	}
	for _, operation := range append([]string{claim.Key.Operation}, claim.LegacyOperations...) {
		ids = append(ids, slices.Concat(prefix, c.hash("key", claim.Key.Owner, operation, claim.Key.Value)))
	}
	return ids
}

func (c *crypter) collectionID(accountID []byte, collection string) []byte {
	return c.hash("collection", string(accountID), collection)
}

func (c *crypter) objectID(accountID []byte, collection, id string) []byte {
	prefix := accountID[:len(accountID)-sha256.Size]
	return slices.Concat(prefix, c.hash("object", string(accountID), collection, id))
}

// seal binds a value to its column and row, so that it cannot be moved to answer someone else.
func (c *crypter) seal(column string, row, value []byte) []byte {
	return c.cipher.Seal(nil, nil, value, append([]byte(column), row...))
}

// open never returns a nil value without an error.
func (c *crypter) open(column string, row, sealed []byte) ([]byte, error) {
	value, err := c.cipher.Open([]byte{}, nil, sealed, append([]byte(column), row...))
	if err != nil {
		return nil, errDamaged
	}
	return value, nil
}

func (c *crypter) openFingerprint(row, sealed []byte) (store.Fingerprint, error) {
	value, err := c.open("fingerprint", row, sealed)
	if err != nil {
		return store.Fingerprint{}, err
	}
	return store.Fingerprint(value), nil
}

func (c *crypter) sealResponse(row []byte, r store.Response) []byte {
	return c.seal("response", row, append(pack.Header(pack.Int(nil, int64(r.Status)), r.Header), r.Body...))
}

func (c *crypter) openResponse(row, sealed []byte) (store.Response, error) {
	value, err := c.open("response", row, sealed)
	if err != nil {
		return store.Response{}, err
	}
	in := pack.Reader(value)
	return store.Response{Status: int(in.Int()), Header: in.Header(), Body: in.Rest()}, nil
}
