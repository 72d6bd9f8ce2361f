package suite

import "slices"

// A cause is a check whose failure explains others: those among its followers that show only its symptoms.
type cause struct {
	id        string
	symptoms  symptom
	followers []string
}

// forgotten is how a lost record shows: the key executes again, also for a changed request.
const forgotten = executedAgain

// causes are tried in order, the most far-reaching first.
var causes = []cause{
	{"recovery.any-connection", anySymptom, []string{"*"}},
	{"concurrency.first-byte", forgotten | gotOldResult | wrongDetail, []string{"*"}},
	{"replay.executes-once", forgotten, []string{"*"}},
	{"expiry.kept", forgotten, []string{"*"}},
	{"expiry.not-evicted", forgotten, []string{"*"}},
	{"concurrency.whole-execution", forgotten | wrongDetail, []string{"concurrency", "recovery", "expiry.race", "replay.marker"}},
	{"concurrency.executes-once", forgotten, []string{"concurrency", "recovery", "expiry.race"}},
	{"concurrency.executes-once", wrongDetail | gotOldResult, []string{"replay.marker", "concurrency.different-requests"}},
	{"concurrency.no-server-error", broke, []string{"concurrency", "recovery", "expiry.race"}},
	{"concurrency.settles", wasRefused | broke, []string{"concurrency", "recovery", "expiry.race"}},
	{"concurrency.in-flight-answer", anySymptom, []string{"concurrency.retry-after"}},

	{"replay.body", wrongDetail, []string{"replay.volatile-fields", "replay.large", "replay.encoding"}},
	{"replay.location", wrongDetail, []string{"replay.headers", "replay.names-execution"}},
	{"replay.large", forgotten, []string{"conflict.long-value", "replay.encoding"}},

	{"conflict.refused", anySymptom, []string{"conflict", "concurrency.different-requests", "normalization.keeps-differences"}},
	{"conflict.refused", forgotten, []string{"normalization"}},
	{"conflict.keeps-record", forgotten | wasRefused | gotOldResult, []string{"conflict", "normalization", "concurrency.different-requests"}},
	{"conflict.keeps-record", wasRefused, []string{"scope", "expiry.not-evicted"}},
	{"conflict.keeps-record", gotOldResult, []string{"scope.operations"}},
	{"conflict.each-field", gotOldResult, []string{"conflict", "normalization.keeps-differences", "concurrency.different-requests"}},
	{"normalization.member-order", wasRefused, []string{"normalization"}},
	{"normalization.has-defaults", wasRefused, []string{"normalization.defaults"}},

	{"key.odd", anySymptom, []string{"key.refused"}},
	{"key.empty", anySymptom, []string{"key.missing", "key.nowhere-else"}},
	{"key.whole", gotOldResult, []string{"key.case"}},
	{"key.accepted", anySymptom, []string{"key.refused"}},

	{"scope.credentials", anySymptom, []string{"failure.unauthorized-takes-no-key"}},
	{"scope.tenants", anySymptom, []string{"scope.tenant-unblocked", "scope.account"}},
	{"failure.settles", anySymptom, []string{"failure.fate", "failure.storage-full", "failure.invalid-takes-no-key"}},
	{"failure.fate", forgotten, []string{"failure.no-second-effect"}},
	{"failure.unauthorized-takes-no-key", wasRefused, []string{"failure", "scope", "expiry.not-evicted"}},
	{"failure.invalid-takes-no-key", wasRefused, []string{"failure.rate-limit-takes-no-key", "recovery.cut-upload"}},
	{"failure.rate-limit-takes-no-key", anySymptom, []string{"replay.rate-limited"}},
	{"recovery.settles", wasRefused | broke, []string{"recovery"}},
	{"recovery.replica", forgotten, []string{"recovery.restart"}},
	{"recovery.cut-work", forgotten, []string{"recovery.cut-response"}},

	{"expiry.kept", anySymptom, []string{"expiry.starts-at-completion"}},
	{"expiry.ends", anySymptom, []string{"expiry.not-refreshed", "expiry.afterwards"}},
	{"expiry.afterwards", anySymptom, []string{"expiry.race"}},
}

// attribute sets each result's cause, so that one fault reads as one finding.
func attribute(judgements []judgement) []Result {
	find := func(id string) *judgement {
		if i := slices.IndexFunc(judgements, func(j judgement) bool { return j.ID == id }); i >= 0 {
			return &judgements[i]
		}
		return &judgement{}
	}
	rootOf := func(j *judgement) *judgement {
		for j.CausedBy != "" {
			j = find(j.CausedBy)
		}
		return j
	}
	for i := range judgements {
		// A check that stood back for another's failure has no excuse if there was none.
		if j := &judgements[i]; j.CausedBy != "" && !find(j.CausedBy).broken() && find(j.CausedBy).CausedBy == "" {
			j.Status, j.CausedBy = Inconclusive, ""
		}
	}
	for _, c := range causes {
		root := find(c.id)
		for i := range judgements {
			j := &judgements[i]
			follows := j.broken() && j.CausedBy == "" && j.symptoms&^c.symptoms == 0 && matchesAny(j.ID, c.followers)
			if follows && rootOf(root) != j && (root.Status == Fail || root.Status == Warn && j.Status == Warn) {
				j.CausedBy = c.id
			}
		}
	}
	results := make([]Result, len(judgements))
	for i := range judgements {
		if results[i] = judgements[i].Result; results[i].CausedBy != "" {
			results[i].CausedBy = rootOf(&judgements[i]).ID
		}
	}
	return results
}

func (r *Result) broken() bool { return r.Status == Fail || r.Status == Warn }
