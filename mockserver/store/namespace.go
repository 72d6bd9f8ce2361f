package store

import (
	"strconv"
	"strings"
)

// namespaceMark starts the name of an account that is in a namespace. The quoted namespace follows.
const namespaceMark = "\x00namespace"

// InNamespace returns the name under which a store knows an account in a namespace. The empty namespace is
// the usual one, in which an account keeps its name.
//
// A key is in the namespace of its claim's Account, so its Owner needs no change.
func InNamespace(namespace, account string) string {
	// An account that only looks as if it were in a namespace is wrapped too, and so stays out of it.
	if namespace == "" && !strings.HasPrefix(account, namespaceMark) {
		return account
	}
	return namespaceMark + strconv.Quote(namespace) + account
}

// NamespaceOf returns the namespace that was given to [InNamespace].
func NamespaceOf(account string) string {
	rest, marked := strings.CutPrefix(account, namespaceMark)
	if !marked {
		return ""
	}
	// On an error both give the empty string.
	quoted, _ := strconv.QuotedPrefix(rest)
	namespace, _ := strconv.Unquote(quoted)
	return namespace
}
