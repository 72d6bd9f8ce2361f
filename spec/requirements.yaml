- id: key.distinct
  level: required
  text: Two keys with the same request execute separately.
  usually: requests are deduplicated by their content; look records up by the key alone
  source: core, S6, P4
- id: key.whole
  level: required
  text: Keys that differ in one character are different keys.
  usually: the key is cut to a column's width, or stripped of punctuation; store all of it, or its hash
  source: core
- id: key.case
  level: advisory
  text: Keys that differ only in letter case are different keys.
  usually: the key's column has a case-insensitive collation; compare keys as bytes
  source: core
- id: key.empty
  level: required
  text: Requests with an empty key, or none, share no record.
  usually: the empty string is stored as a key; refuse it, or treat it as no key
  source: core
- id: key.odd
  level: required
  text: A very long or unusual key is refused or honoured, and causes no server error.
  usually: the key goes unchecked into an index or a query; bound its length and answer 400
  source: core
- id: key.accepted
  level: required
  text: Keys at each bound of the grammar, and with each class of its characters, are accepted.
  usually: the validation differs from the documented grammar, often by one
  source: S4, P2
- id: key.refused
  level: required
  text: A key outside the grammar is refused as promised.
  usually: the validation is missing, off by one, or its pattern is not anchored
  source: S4, P2
  facts: [key.invalid]
- id: key.missing
  level: required
  text: A request without a key is executed, rejected or given a key, as promised.
  usually: the idempotency layer steps aside when there is no key; handle that case in it
  source: S2, P12, I3
  facts: [key.missing]
- id: key.nowhere-else
  level: required
  text: The key is read only from its stated place.
  usually: a helper merges headers, query and body; read the one place
  source: S2
  facts: [key.nowhereElse]
- id: key.ignored-by-others
  level: required
  text: Operations that take no key ignore one.
  usually: the idempotency layer is mounted on every route; mount it on the keyed ones
  source: S3
  facts: [key.ignoredBy]
- id: key.cors
  level: advisory
  text: Where browsers may call the API, they may send the key.
  usually: the key's header is missing from Access-Control-Allow-Headers
  source: core

- id: normalization.member-order
  level: advisory
  text: The order of members does not matter.
  usually: the raw bytes are hashed; parse the body and hash a canonical form
  source: core, S14, P5
- id: normalization.spelling
  level: advisory
  text: White space, escapes and the spelling of numbers do not matter.
  usually: the raw bytes are hashed; parse the body and hash a canonical form
  source: core
- id: normalization.headers
  level: advisory
  text: Tracing headers do not matter.
  usually: every header goes into the fingerprint; leave out those that differ on each try
  source: core
- id: normalization.boundary
  level: advisory
  text: The multipart boundary does not matter.
  usually: the raw bytes are hashed, and clients pick a new boundary on each try; hash the parts
  source: core
- id: normalization.has-defaults
  level: required
  text: An omitted switch equals one of its two values.
  usually: the fingerprint is taken before defaults are filled in; take it after
  source: S13
- id: normalization.defaults
  level: required
  text: An omitted field equals its default.
  usually: the fingerprint is taken before defaults are filled in; take it after
  source: S13
  facts: [compare.defaults]
- id: normalization.aliases
  level: required
  text: An alias equals the value that it stands for.
  usually: the fingerprint is taken before aliases are resolved; take it after
  source: S14
  facts: [compare.aliases]
- id: normalization.urls
  level: required
  text: Spellings of one URL are equal.
  usually: URLs are compared as text; fold the case of scheme and host, the default port and the empty path
  source: S12
  facts: [compare.urls]
- id: normalization.ignored-fields
  level: required
  text: A field that is not compared may change.
  usually: the whole body is hashed; drop the ignored fields first
  source: the contract
  facts: [compare.ignore]
- id: normalization.keeps-differences
  level: required
  text: Normalization does not merge requests that differ.
  usually: too much is folded, such as the case of a URL's path, or an omitted field into a value
  source: core, S12, S13
  under: conflict.refused

- id: replay.executes-once
  level: required
  text: A retry with the same key does not execute again.
  usually: the key is ignored or read under another name; store each result under its key and look it up first
  source: core, S6, P4, P17, I2
- id: replay.each-sample
  level: required
  text: Each kind of request is replayed, and not only the main sample.
  usually: one branch of the handler returns without storing its result; store it in one place, around the handler
  source: core
- id: replay.answered
  level: required
  text: A retry after completion gets the result, and not a refusal.
  usually: a used key, or the state that the first request left, is treated as an error; look the key up first, and answer with the stored result
  source: core, S8, P4, I2
- id: replay.after-change
  level: required
  text: A retry gets the first result, also after what it refers to has changed.
  usually: the request is checked against the current state before its key is looked up; look the key up first
  source: core
- id: replay.after-deletion
  level: required
  text: A retry creates nothing, also after the first result was deleted.
  usually: the key lives in the row that it created, or a replay reads that row; keep keys in a table of their own
  source: core
- id: replay.no-hidden-effect
  level: required
  text: A replay has no side effect.
  usually: billing or notification runs outside the guarded section; move it inside
  source: core, S6, P4
- id: replay.body
  level: required
  text: A replay has the first answer's body.
  usually: the body is stored as text, in part or not at all; store its bytes
  source: core, S8, P4
- id: replay.volatile-fields
  level: advisory
  text: Even times and trace ids in a replay's body are the first answer's.
  usually: the answer is built anew for each retry; store its bytes
  source: core
- id: replay.status
  level: advisory
  text: A replay has the first answer's status, or the promised one.
  usually: only the body is stored; store the status too
  source: core
  facts: [replay.status]
- id: replay.location
  level: required
  text: A replay has the first answer's Location.
  usually: headers are not stored; store those that describe the result
  source: core
- id: replay.media-type
  level: required
  text: A replay has the first answer's media type.
  usually: Content-Type is not stored; store it with the body
  source: core, S8, P4
- id: replay.headers
  level: advisory
  text: A replay keeps the headers that describe the result, each in one piece.
  usually: headers are dropped, or joined and split at commas; store them as a list of lines
  source: core
- id: replay.cookies
  level: advisory
  text: A replay does not repeat the first answer's cookies.
  usually: every header is stored; leave out Set-Cookie
  source: core
- id: replay.encoding
  level: required
  text: A replay is encoded as its own request allows.
  usually: the compressed body is stored; compress outside the idempotency layer
  source: core
- id: replay.large
  level: required
  text: A large request and its answer are replayed like any other.
  usually: answers over some size are silently not stored; store them, or refuse before executing
  source: core
- id: replay.marker
  level: required
  text: The marker tells a replay from a first answer.
  usually: the marker is stored with the answer, or set on one path only; set it as the answer is sent
  source: S9, P13
  facts: [replay.marker]
- id: replay.echo
  level: required
  text: Answers carry the key back.
  usually: the header is set on one path only; set it as the answer is sent
  source: S9, P12
  facts: [replay.echo]
- id: replay.names-execution
  level: required
  text: Every success names its execution where the contract says.
  usually: the id is set on one path only; store it with the claim
  source: S10
  facts: [identity]
- id: replay.frozen-headers
  level: required
  text: Frozen headers keep the values of the first answer.
  usually: they are computed for each answer; store them with the result
  source: P14
  facts: [replay.frozenHeaders]
- id: replay.expires-header
  level: required
  text: A replay says when its result expires.
  usually: the header is missing, or computed from the time of the replay
  source: P13
  facts: [replay.expiresHeader]
- id: replay.rate-limited
  level: required
  text: A replay counts against the rate limit.
  usually: the lookup comes before the rate limiter; put it after
  source: P13
  facts: [replay.rateLimited]

- id: conflict.refused
  level: required
  text: A used key with a changed request is refused.
  usually: the request is not compared, or is part of the lookup; store its fingerprint under the key and compare
  source: core, S11, P5, I3
- id: conflict.each-field
  level: required
  text: A change to any one compared field is refused.
  usually: the fingerprint leaves out a part; cover the query, the whole body and file names
  source: core, S12, P5
  under: conflict.refused
- id: conflict.long-value
  level: required
  text: A change at the end of a long value is refused.
  usually: only the start of the value is hashed; hash all of it
  source: core, P5
  under: conflict.refused
- id: conflict.added-parameter
  level: advisory
  text: An added parameter is refused.
  usually: the fingerprint covers only the body, or only known members; cover the query and all members
  source: core
- id: conflict.volatile-fields
  level: advisory
  text: A changed time or nonce in the body is refused.
  usually: such fields are left out on purpose; if so, list them under compare.ignore
  source: core
- id: conflict.array-order
  level: advisory
  text: A reordered array is refused.
  usually: arrays are sorted before hashing; sort only the members of objects
  source: core
- id: conflict.types
  level: advisory
  text: A number and the string that spells it are told apart.
  usually: values are turned into text before hashing; hash their types too
  source: core
- id: conflict.big-integers
  level: advisory
  text: Integers above 2^53 are told apart.
  usually: numbers are parsed as floating point; keep their digits
  source: core
- id: conflict.keeps-record
  level: required
  text: After a conflict the original request still replays.
  usually: the refused request overwrites or deletes the record; leave it untouched
  source: core, S11
- id: conflict.no-effect
  level: required
  text: A refused request has no side effect.
  usually: quota is taken before the comparison; take it after the claim
  source: core, S11
- id: conflict.answer
  level: required
  text: A conflict gets the promised status and code.
  usually: the error is mapped to a general one; map it as documented
  source: S11, P5, I3

- id: expiry.kept
  level: required
  text: A key is kept for the whole of its retention.
  usually: the store's time to live is shorter, or in another unit
  source: core, S15, P4
  facts: [retention.ttl]
- id: expiry.not-evicted
  level: required
  text: A key survives the use of other keys.
  usually: records live in a bounded cache; use a store that refuses new keys when it is full
  source: core
- id: expiry.starts-at-completion
  level: required
  text: Retention is counted from when the result was ready.
  usually: the expiry is set with the claim; set it again with the result
  source: P4
  facts: [retention.from]
- id: expiry.ends
  level: required
  text: No result is replayed after its retention.
  usually: expiry is left to a background job; check the time on each lookup
  source: S15, P10, P11
  facts: [retention.ttl, retention.after]
- id: expiry.not-refreshed
  level: required
  text: A replay does not extend the retention.
  usually: a cache renews its entries when they are read; keep the first expiry
  source: S15, P4
  facts: [retention.ttl, retention.after]
- id: expiry.afterwards
  level: required
  text: An expired key executes anew or is refused, as promised.
  usually: the whole record is deleted, or none of it; keep a short record only if expired keys are refused
  source: S15, P10
  facts: [retention.ttl, retention.after]
- id: expiry.race
  level: required
  text: Simultaneous requests with an expired key execute at most once.
  usually: the expired record is deleted and then claimed; replace it in one atomic step
  source: core

- id: concurrency.executes-once
  level: required
  text: Simultaneous requests with one key execute once.
  usually: the key is looked up and then stored; claim it in one atomic step
  source: core, S7, P6, I3
- id: concurrency.whole-execution
  level: required
  text: A duplicate at any moment of an execution does not execute.
  usually: the key is stored after the work, or its lock ends early or is one replica's; claim first, in the store, and renew the lease
  source: core, S7, P6
- id: concurrency.first-byte
  level: required
  text: A retry sent on the first byte of the answer does not execute.
  usually: the answer is sent before it is saved; save first
  source: core
- id: concurrency.distinct-keys
  level: required
  text: Simultaneous requests with different keys execute separately.
  usually: requests in flight are merged by their caller or their content; merge them by the key alone
  source: core
- id: concurrency.different-requests
  level: required
  text: Of simultaneous different requests with one key, only one succeeds.
  usually: the fingerprint is compared only with finished records; store it with the claim
  source: core, S11, P5
  under: conflict.refused
- id: concurrency.no-server-error
  level: required
  text: A duplicate in flight causes no server error.
  usually: the unique-index violation is not caught; answer it as a duplicate
  source: core
- id: concurrency.settles
  level: required
  text: After a race the key replays its result.
  usually: a duplicate's refusal is stored as the result; claim the key atomically, and let only its owner store one
  source: core, P6
- id: concurrency.in-flight-answer
  level: required
  text: A duplicate in flight waits or is refused, as promised.
  usually: '"in progress" shares its error with a conflict, so clients give up; give it its own'
  source: S7, P6, I3
  facts: [inFlight.duplicate]
- id: concurrency.retry-after
  level: required
  text: A refused duplicate gets the promised Retry-After.
  usually: the header is not set on this error
  source: P6
  facts: [inFlight.refusal.retryAfter]

- id: scope.tenants
  level: required
  text: A result never reaches another tenant.
  usually: all callers share one space of keys; make the account part of the lookup
  source: core, S5, P3
- id: scope.tenant-unblocked
  level: advisory
  text: One tenant's key does not block another's.
  usually: all callers share one space of keys; make the account part of the lookup
  source: core, S5, P3
- id: scope.credentials
  level: required
  text: A result never reaches a caller without valid credentials.
  usually: the lookup comes before authentication; put it after
  source: core, P13
- id: scope.account
  level: required
  text: Two credentials of one account share keys, or do not, as promised.
  usually: the lookup uses the credential where it should use the account, or the reverse
  source: S5, P3
  facts: [scope]
- id: scope.new-token
  level: required
  text: A retry with a renewed token is still a replay.
  usually: keys are looked up by the access token; look them up by the account or the client that it stands for
  source: core
- id: scope.parents
  level: required
  text: The same key on another parent does not get the first one's result.
  usually: the key is looked up by the route's pattern, and the fingerprint lacks the ids; add the whole path and body
  source: core
- id: scope.operations
  level: required
  text: A result never answers another operation.
  usually: the route is in neither the lookup nor the fingerprint; add the method and the whole path
  source: core

- id: failure.settles
  level: required
  text: A failed execution does not leave its key busy.
  usually: the error path neither stores nor releases the claim; do one of them in a finally block
  source: core, S8, P9
- id: failure.fate
  level: required
  text: A failed execution is stored or released, as promised.
  usually: only successes are stored, or everything is; decide by whether the work began
  source: S8, P9
  facts: [errors.execution]
- id: failure.no-second-effect
  level: required
  text: A failed execution and its retries have at most one effect.
  usually: the key is released though the charge was made; store the error, or find out what happened before trying again
  source: core, S8, P9
- id: failure.unauthorized-takes-no-key
  level: required
  text: A request without valid credentials leaves its key free.
  usually: the key is claimed before authentication; claim it after
  source: core
- id: failure.invalid-takes-no-key
  level: required
  text: An invalid request leaves its key free, where that is promised, and never answers for the corrected one.
  usually: the key is claimed before validation; claim it after
  source: core
  facts: [errors.rejectionsTakeNoKey]
- id: failure.rate-limit-takes-no-key
  level: required
  text: A rate-limited request leaves its key free.
  usually: the key is claimed before the rate limiter; claim it after
  source: core
  facts: [errors.rejectionsTakeNoKey]
- id: failure.storage-full
  level: required
  text: A result that cannot be stored gets the promised error, and is not billed.
  usually: the charge is committed before the result; commit both together
  source: P15
  facts: [errors.storageFull]

- id: recovery.cut-work
  level: required
  text: A retry after the connection broke during the work does not execute again.
  usually: the save is cancelled with the request; finish and save on a context of its own
  source: core, S6, P7
- id: recovery.cut-response
  level: required
  text: A retry after the connection broke during the answer gets that answer.
  usually: the result is saved only if it was delivered; save it before sending
  source: core, S6, P7
- id: recovery.settles
  level: required
  text: A broken connection does not leave its key busy.
  usually: the handler is abandoned with its claim held; finish the work, or let a lease end
  source: core, S6, P7
- id: recovery.cut-upload
  level: required
  text: A request that never fully arrived leaves its key free.
  usually: the key is claimed before the body is read; read it first
  source: core
- id: recovery.any-connection
  level: required
  text: A retry is recognized on any connection.
  usually: each process keeps its own records; share one store
  source: core
- id: recovery.replica
  level: required
  text: Another instance recognizes a key, also in a race.
  usually: each instance keeps its own records or locks; share one store, and claim in it
  source: core
- id: recovery.restart
  level: required
  text: A key survives a restart.
  usually: records live in memory; keep them in a durable store
  source: core, P8
- id: recovery.crash
  level: required
  text: After a crash in the middle of the work, the key settles and nothing happens twice.
  usually: nothing durable says that the work began; record the intent first, give its claim a lease, and derive the provider's key from yours
  source: core

- id: downstream.lost-answer
  level: required
  text: When the answer to a call is lost, the call does not take effect again.
  usually: each try goes out under a new key or id, or none; derive the provider's key from yours, or record the intent first and reuse its id
  source: core
- id: downstream.gateway-error
  level: required
  text: When a gateway's 504 takes the place of that answer, the call does not take effect again.
  usually: a 5xx is taken to mean that nothing happened; derive the provider's key from yours, or record the intent first and ask the provider
  source: core
- id: downstream.held-answer
  level: required
  text: While that answer is slow to come, duplicates cause no second call.
  usually: the lock or the time-out ends before the provider answers; renew the lock, and derive the provider's key from yours
  source: core
- id: downstream.lost-request
  level: required
  text: When one call is lost, the others do not take effect again.
  usually: the retry starts the work from the top; record each step, and derive a key for each call from yours
  source: core
- id: downstream.settles
  level: required
  text: After a call went wrong, the key does not stay in progress.
  usually: the error skips the code that completes or releases the claim; give claims a lease, and finish the work on a retry
  source: core
- id: downstream.delivered
  level: advisory
  text: A success is not reported for a call that never arrived.
  usually: the call's error is dropped; write the call to an outbox with the result, and repeat it until it is answered
  source: core
