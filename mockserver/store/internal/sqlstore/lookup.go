package sqlstore

import (
	"database/sql"
	"errors"
	"time"

	"github.com/idemspec/idemspec/mockserver/store"
)

var (
	errNoRow = errors.New("the key has no row")
	errStale = errors.New("the key's row no longer holds it")
)

// A lookUpRequest asks for the row that holds a key under one of its ids.
type lookUpRequest struct {
	ids   [][]byte
	found *keyRow
}

// A keyRow is a key as it is stored, still sealed.
type keyRow struct {
	id, fingerprint, response []byte
	execution                 string
	started, expires          int64
	bill                      store.Bill
	running, stale            bool
}

func (s *Store) lookUp(ids [][]byte) (store.Record, error) {
	request := &lookUpRequest{ids: ids}
	switch err := s.lookUps.do(request); {
	case err != nil:
		return store.Record{}, err
	case request.found == nil:
		return store.Record{}, errNoRow
	case request.found.stale:
		return store.Record{}, errStale
	}
	return request.found.open(s.crypter)
}

func lookUpAll(db session, requests []*lookUpRequest) error {
	var ids []row
	for _, request := range requests {
		for _, id := range request.ids {
			ids = append(ids, row{id})
		}
	}
	stored := map[string]*keyRow{}
	err := db.eachWith(func(rows *sql.Rows) error {
		var k keyRow
		err := rows.Scan(&k.id, &k.execution, &k.fingerprint, &k.started, &k.expires,
			&k.bill.Charge, &k.bill.Used, &k.bill.Quota, &k.running, &k.stale, &k.response)
		stored[string(k.id)] = &k
		return err
	}, `
		SELECT id, execution, fingerprint, started, expires, charge, used, quota,
			lease_until IS NOT NULL, `+abandoned+` OR `+outlived+`, CASE WHEN expires > {clock} THEN response END
		FROM {keys} WHERE id IN ({rows})`, ids)
	if err != nil {
		return err
	}
	for _, request := range requests {
		for _, id := range request.ids {
			if k := stored[string(id)]; k != nil && k.outranks(request.found) {
				request.found = k
			}
		}
	}
	return nil
}

// outranks prefers a row that still holds its key, and then the older one.
func (k *keyRow) outranks(other *keyRow) bool {
	return other == nil || other.stale || !k.stale && k.started < other.started
}

func (k *keyRow) open(c *crypter) (record store.Record, err error) {
	record = store.Record{State: store.Running, Execution: k.execution, Started: time.UnixMicro(k.started)}
	if record.Fingerprint, err = c.openFingerprint(k.id, k.fingerprint); err != nil {
		return store.Record{}, err
	}
	if k.running {
		return record, nil
	}
	record.State, record.Expires, record.Bill = store.Expired, time.UnixMicro(k.expires), k.bill
	if k.response == nil {
		return record, nil
	}
	record.State = store.Complete
	if record.Response, err = c.openResponse(k.id, k.response); err != nil {
		return store.Record{}, err
	}
	return record, nil
}
