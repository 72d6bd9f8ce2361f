package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// A session runs statements in the store's dialect, under one deadline.
type session struct {
	ctx context.Context
	db  interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
	}
	placeholders *strings.Replacer
}

// execIfAny runs a whole statement of the dialect's, unless this database needs none.
func (s session) execIfAny(statement string) error {
	if statement == "" {
		return nil
	}
	_, err := s.db.ExecContext(s.ctx, statement)
	return err
}

func (s session) exec(statement string, args ...any) error {
	_, err := s.change(statement, args...)
	return err
}

// change returns how many rows a statement changed.
func (s session) change(statement string, args ...any) (int64, error) {
	result, err := s.db.ExecContext(s.ctx, s.placeholders.Replace(statement), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s session) row(statement string, args ...any) *sql.Row {
	return s.db.QueryRowContext(s.ctx, s.placeholders.Replace(statement), args...)
}

func (s session) each(visit func(*sql.Rows) error, statement string, args ...any) error {
	rows, err := s.db.QueryContext(s.ctx, s.placeholders.Replace(statement), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// A row is values for a statement, each a []byte, an int64 or a bool.
type row []any

// execWith runs a statement in which {rows} stands for a list of rows. With none it does nothing.
func (s session) execWith(statement string, rows []row) error {
	return s.eachWith(func(*sql.Rows) error { return nil }, statement, rows)
}

// eachWith is like execWith, and visits what the statement returns.
//
// SQLite needs a WHERE between the FROM of an INSERT and its ON CONFLICT, if only WHERE TRUE.
func (s session) eachWith(visit func(*sql.Rows) error, statement string, rows []row) error {
	for some := range slices.Chunk(rows, maxBatch) {
		list, args := parameters(some)
		if err := s.each(visit, strings.Replace(statement, "{rows}", list, 1), args...); err != nil {
			return err
		}
	}
	return nil
}

// parameters returns "($1, $2), ($3, $4)" and the values for it. PostgreSQL learns the types from the first row.
func parameters(rows []row) (list string, args []any) {
	tuples := make([]string, len(rows))
	for i, values := range rows {
		names := make([]string, len(values))
		for j, value := range values {
			args = append(args, value)
			names[j] = "$" + strconv.Itoa(len(args))
			if i == 0 {
				names[j] = "CAST(" + names[j] + " AS " + typeOf(value) + ")"
			}
		}
		tuples[i] = "(" + strings.Join(names, ", ") + ")"
	}
	return strings.Join(tuples, ", "), args
}

func typeOf(value any) string {
	switch value.(type) {
	case []byte:
		return "{blob}"
	case bool:
		return "BOOLEAN"
	}
	return "BIGINT"
}

// noRowMeans gives the absence of a row its meaning.
func noRowMeans(meaning, err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return meaning
	}
	return err
}
