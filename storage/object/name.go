package object

import (
	"crypto/rand"
	"encoding/hex"
	"strings"
)

// Name identifies an object's content for good, in any store: it is random, or a hash.
type Name [16]byte

// Prefix begins the key of every object in a bucket.
const Prefix = "objects/"

// NewName returns a name that nothing else has.
func NewName() (name Name) {
	_, _ = rand.Read(name[:]) // it never fails
	return name
}

func (n Name) String() string { return hex.EncodeToString(n[:]) }

// Key is where the object lies in a bucket.
func (n Name) Key() string { return Prefix + n.String() }

// ParseKey is the inverse of Key.
func ParseKey(key string) (name Name, ok bool) {
	raw, _ := hex.DecodeString(strings.TrimPrefix(key, Prefix))
	copy(name[:], raw)
	return name, name.Key() == key
}
