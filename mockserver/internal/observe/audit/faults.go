package audit

// A Fault is one kind of mistake that a client makes with its keys, or that an upstream does.
type Fault struct {
	Name    string `json:"fault"`
	Summary string `json:"summary"`
	Cure    string `json:"cure"`
}

var (
	newKeyOnRetry = Fault{
		"new-key-on-retry",
		"A retry carried a new key, so the server took it for a new request.",
		"Make the key once for each action of the user, outside the retry loop, and keep it until a final answer comes.",
	}
	keyLostOnReload = Fault{
		"key-lost-on-reload",
		"After a reload the page repeated an unanswered request under a new key.",
		"Save the key with the request, in sessionStorage say, before sending. Delete it when a final answer comes.",
	}
	keylessRetry = Fault{
		"keyless-retry",
		"A request was retried without a key, so nothing stops it from running twice.",
		"Send a random key, such as a UUID, with the first attempt, and the same key with every retry.",
	}
	doubleSubmit = Fault{
		"double-submit",
		"Equal requests ran at the same time under different keys. That is right only if they were two orders.",
		"Disable the button while a request is open, or give a second click the key of the first.",
	}
	keyKeptAfterEdit = Fault{
		"key-kept-after-edit",
		"A key was sent again with another request.",
		"Make a new key whenever the request changes, and after every final answer.",
	}
	keyAcrossOperations = Fault{
		"key-across-operations",
		"One key was used for two operations.",
		"Give each call a key of its own. A key is no session id or business id.",
	}
	newKeyAfterBusy = Fault{
		"new-key-after-busy",
		`"In progress" was taken for a conflict, and the request was sent again under a new key.`,
		"Tell the two apart by status and error code. When the key is busy, wait and send the same key again.",
	}
	retryTooSoon = Fault{
		"retry-too-soon",
		"A retry came before Retry-After had passed.",
		"Wait at least as long as Retry-After says. Add any jitter on top of that.",
	}
	retriesFinalAnswer = Fault{
		"retries-final-answer",
		"A request was sent again and again after an answer that cannot change.",
		"Do not retry a conflict, a stored error or a 410. Show the error, and give a new attempt a new key.",
	}
	twoResults = Fault{
		"upstream-two-results",
		"The upstream gave one key two results, so it did the work twice. The client is not at fault.",
		"Unless the key had expired, the API does not honour it. Run idemspec check on the API to find out why.",
	}
	weakKey = Fault{
		"weak-key",
		"The key can be guessed, can collide, or holds personal data.",
		"Use a random UUID: crypto.randomUUID() in a browser.",
	}
)
