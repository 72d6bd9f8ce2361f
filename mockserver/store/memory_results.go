package store

import (
	"slices"
	"time"

	"github.com/idemspec/idemspec/mockserver/store/internal/pack"
)

// A result is a committed record, packed so that a million of them are little work for the garbage collector.
type result struct {
	packed   []byte // the short record, the status and header, the body
	payer    *account
	expires  instant
	bodySize int64
	// shortSize is how much of packed outlives the response.
	shortSize int32
	refuse    bool
}

func newResult(record Record, payer *account, refuse bool) result {
	head := append(make([]byte, 0, 512), record.Fingerprint[:]...)
	head = pack.Strings(head, record.Execution)
	bill := record.Bill
	for _, n := range [...]int64{record.Started.UnixMicro(), bill.Charge, bill.Used, bill.Quota} {
		head = pack.Int(head, n)
	}
	shortSize := len(head)
	head = pack.Header(pack.Int(head, int64(record.Response.Status)), record.Response.Header)
	return result{
		packed:    slices.Concat(head, record.Response.Body),
		payer:     payer,
		expires:   instantOf(record.Expires),
		bodySize:  int64(len(record.Response.Body)),
		shortSize: int32(shortSize),
		refuse:    refuse,
	}
}

func (r result) record(now time.Time) Record {
	in := pack.Reader(r.packed)
	record := Record{
		State:       Expired,
		Fingerprint: Fingerprint(in.Next(len(Fingerprint{}))),
		Execution:   in.Text(),
		Started:     instant(in.Int()).time(),
		Bill:        Bill{Charge: in.Int(), Used: in.Int(), Quota: in.Int()},
		Expires:     r.expires.time(),
	}
	if r.hasResponse() && !r.expires.passed(now) {
		record.State = Complete
		record.Response = Response{Status: int(in.Int()), Header: in.Header(), Body: in.Rest()}
	}
	return record
}

func (r result) hasResponse() bool { return len(r.packed) > int(r.shortSize) }

func (r result) body() []byte { return slices.Clip(r.packed[len(r.packed)-int(r.bodySize):]) }

func (c *contents) keep(key digest, r result) {
	c.results.add(key, r)
	if r.payer.keys != nil {
		r.payer.keys[key] = struct{}{}
	}
	c.count(r, +1)
	if r.hasResponse() {
		c.nextExpiry = min(c.nextExpiry, r.expires)
	}
}

func (c *contents) drop(key digest, r result) {
	c.results.delete(key)
	delete(r.payer.keys, key)
	c.count(r, -1)
}

// expire drops a response, and with it the key unless that is to be refused from now on.
func (c *contents) expire(key digest, r result) {
	c.drop(key, r)
	if r.refuse {
		r.packed, r.bodySize = slices.Clone(r.packed[:r.shortSize]), 0
		c.keep(key, r)
	}
}

func (c *contents) count(r result, sign int64) {
	c.size += sign * (entryOverhead + int64(len(r.packed)))
	c.stored += sign * r.bodySize
	r.payer.stored += sign * r.bodySize
}
