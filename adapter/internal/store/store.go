// Package store keeps small sealed records in SQLite or PostgreSQL, with the same
// SQL on both. The database sees a record's id and owner only as hashes and its
// value only encrypted, so a token can be an id and a key a value.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

const (
	// queryTimeout turns a database that hangs into one that is down.
	queryTimeout   = 5 * time.Second
	maxConnections = 16
)

// A Store is a database of records. It is safe for concurrent use, and by several processes.
type Store struct {
	db       *sql.DB
	keys     keyring
	now      func() time.Time
	queue    *queue
	isSQLite bool
	prepared map[string]*sql.Stmt // by their text
}

// Close closes the connections.
func (s *Store) Close() error { return s.db.Close() }

// forQuickStatements drops the deadline where a statement cannot wait: SQLite's reads, and its
// writes once it has the lock. Watching a context takes two goroutines for each statement.
func (s *Store) forQuickStatements(ctx context.Context) context.Context {
	if s.isSQLite {
		return context.WithoutCancel(ctx)
	}
	return ctx
}

// exec returns the number of rows that a statement changed.
func (s *Store) exec(ctx context.Context, statement string, args ...any) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	result, err := s.db.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, fmt.Errorf("store: %w", err)
	}
	return result.RowsAffected()
}

// query scans each row into columns, and then calls each.
func (s *Store) query(ctx context.Context, statement string, args, columns []any, each func() error) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	rows, err := s.db.QueryContext(ctx, statement, args...)
	if err != nil {
		return fmt.Errorf("store: %w", err)
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		if err = rows.Scan(columns...); err == nil {
			err = each()
		}
	}
	if err = errors.Join(err, rows.Err(), rows.Close()); err != nil {
		return fmt.Errorf("store: %w", err)
	}
	return nil
}

// Sweep deletes what has expired, and seals under the newest key what is under an older one.
func (s *Store) Sweep(ctx context.Context) error {
	for _, table := range []string{"restmcp_records", "restmcp_counters"} {
		// In batches, so that a backlog neither times out nor holds a lock for long.
		statement := "DELETE FROM " + table + " WHERE expires <= $1 AND (kind, id) IN (SELECT kind, id FROM " + table + " WHERE expires <= $1 LIMIT 1000)"
		for deleted := int64(1); deleted > 0; {
			var err error
			if deleted, err = s.exec(ctx, statement, s.now().UnixMilli()); err != nil {
				return err
			}
		}
	}
	return s.reseal(ctx)
}
