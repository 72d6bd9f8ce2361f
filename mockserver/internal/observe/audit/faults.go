package audit

import "github.com/idemspec/idemspec/spec"

// A Fault is one kind of mistake that a client makes with its keys, or that an upstream does.
type Fault struct {
	Name string `json:"fault"`
	// level is required for what charges twice or loses an order, and advisory for the rest.
	level   spec.Level
	Summary string `json:"summary"`
	Cure    string `json:"cure"`
}

var (
	newKeyOnRetry = Fault{
		"new-key-on-retry", spec.Required,
		"A retry carried a new key, so the server took it for a new request.",
		"Make the key once for each action of the user, outside the retry loop. " +
			"Keep it until a final answer comes, also over a time-out, a 5xx and a reload.",
	}
	keyLostOnReload = Fault{
		"key-lost-on-reload", spec.Required,
		"After a reload the page repeated an unanswered request under a new key.",
		"Save the key with the request, in sessionStorage say, before sending. Delete it when a final answer comes.",
	}
	keylessRetry = Fault{
		"keyless-retry", spec.Required,
		"A request was retried without a key, so nothing stops it from running twice.",
		"Send a random key, such as a UUID, with the first attempt, and the same key with every retry. " +
			"If the operation is safe to repeat, as a login is, leave it out with --skip-operation.",
	}
	doubleSubmit = Fault{
		"double-submit", spec.Advisory,
		"Equal requests ran at the same time under different keys. That is right only if they were two orders.",
		"Disable the button while a request is open, or give a second click the key of the first.",
	}
	keyKeptAfterEdit = Fault{
		"key-kept-after-edit", spec.Required,
		"A key was sent again with another request.",
		"Make a new key whenever the request changes, and after every final answer.",
	}
	keyAcrossOperations = Fault{
		"key-across-operations", spec.Required,
		"One key was used for two operations.",
		"Give each call a key of its own. A key is no session id or business id.",
	}
	newKeyAfterBusy = Fault{
		"new-key-after-busy", spec.Required,
		`"In progress" was taken for a conflict, and the request was sent again under a new key.`,
		"Tell the two apart by status and error code. When the key is busy, wait and send the same key again.",
	}
	retryTooSoon = Fault{
		"retry-too-soon", spec.Advisory,
		"A retry came before Retry-After had passed.",
		"Wait at least as long as Retry-After says. Add any jitter on top of that.",
	}
	retriesFinalAnswer = Fault{
		"retries-final-answer", spec.Advisory,
		"A request was sent again and again after an answer that cannot change.",
		"Do not retry a conflict, a stored error or a 410. Show the error, and give a new attempt a new key.",
	}
	gaveUpInProgress = Fault{
		"gave-up-in-progress", spec.Advisory,
		`The client stopped at "in progress", so it never learnt that the work was done.`,
		`Wait and send the same key again. If you must stop, say that the outcome is unknown, and keep the key.`,
	}
	keyFromRequest = Fault{
		"key-from-request", spec.Advisory,
		"Equal requests get the same key, so a second real order is taken for a retry and is not executed.",
		"Make a random key for each action of the user. Do not derive it from the request.",
	}
	twoResults = Fault{
		"upstream-two-results", spec.Required,
		"The upstream gave one key two results, so it did the work twice.",
		"See that the key had not expired, and that it has the name which the API reads. " +
			"If so, the API does not honour it: run idemspec check on the API to find out why.",
	}
	weakKey = Fault{
		"weak-key", spec.Advisory,
		"The key can be guessed, can collide, or holds personal data.",
		"Use a random UUID: crypto.randomUUID() in a browser.",
	}
)

// Names lists the faults that the audit can find.
func Names() (names []string) {
	for _, fault := range []Fault{
		newKeyOnRetry, keyLostOnReload, keylessRetry, newKeyAfterBusy, keyKeptAfterEdit, keyAcrossOperations,
		gaveUpInProgress, keyFromRequest, doubleSubmit, retryTooSoon, retriesFinalAnswer, weakKey, twoResults,
	} {
		names = append(names, fault.Name)
	}
	return names
}
