// Package store keeps small sealed records in SQLite or PostgreSQL, with the same
// SQL on both. The database sees a record's id and owner only as hashes and its
// value only encrypted, so a token can be an id and a key a value.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	// queryTimeout turns a database that hangs into one that is down.
	queryTimeout   = 5 * time.Second
	maxConnections = 16
)

// Options say where a Store is.
type Options struct {
	URL  string   // sqlite:PATH or postgres://...
	Keys []string // base64, newest first
	// MustExist refuses to make a new SQLite file.
	MustExist bool
	Now       func() time.Time
}

// A Store is a database of records. It is safe for concurrent use, and by several processes.
type Store struct {
	db         *sql.DB
	keys       keyring
	now        func() time.Time
	queue      *queue
	isSQLite   bool
	statements sync.Map // *sql.Stmt by its text
}

// Open connects, and brings the schema up to date.
func Open(ctx context.Context, options Options) (*Store, error) {
	s := &Store{now: options.Now, queue: sqliteQueue()}
	keys, lock := options.Keys, ""
	var err error
	if path, isSQLite := strings.CutPrefix(options.URL, "sqlite:"); isSQLite {
		s.isSQLite = true
		if s.db, err = openSQLite(path, options.MustExist); err == nil {
			keys, err = withKeyFile(keys, path+".key")
		}
	} else {
		s.db, err = openPostgres(options.URL)
		lock, s.queue = postgresLock, postgresQueue()
	}
	if err == nil {
		s.db.SetMaxOpenConns(maxConnections)
		s.db.SetMaxIdleConns(maxConnections)
		s.keys, err = newKeyring(keys)
	}
	if err == nil {
		err = s.connect(ctx)
	}
	if err == nil {
		err = s.migrate(ctx, lock)
	}
	if err == nil {
		err = s.checkKeys(ctx)
	}
	if err != nil {
		if s.db != nil {
			_ = s.db.Close()
		}
		return nil, fmt.Errorf("store: %w", err)
	}
	return s, nil
}

// connect waits out another process that is turning a new SQLite file to WAL,
// which busy_timeout does not cover.
func (s *Store) connect(ctx context.Context) error {
	const pause = 10 * time.Millisecond
	for began := time.Now(); ; time.Sleep(pause) {
		err := s.db.PingContext(ctx)
		if failure, ok := errors.AsType[*sqlite.Error](err); !ok || failure.Code() != sqlite3.SQLITE_BUSY || time.Since(began) > queryTimeout {
			return err
		}
	}
}

func openSQLite(path string, mustExist bool) (*sql.DB, error) {
	flags := os.O_RDWR | os.O_CREATE
	if mustExist {
		flags = os.O_RDWR
	}
	// Closing a descriptor drops this process's locks on the file, so one that exists is not opened here.
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		file, err := os.OpenFile(path, flags, 0o600)
		if err != nil {
			return nil, err
		}
		_ = file.Close()
	}
	// FULL makes each commit durable; secure_delete overwrites what is removed.
	const settings = "?_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=secure_delete(on)" +
		"&_pragma=temp_store(memory)"
	return sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+settings)
}

func openPostgres(address string) (*sql.DB, error) {
	settings, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, errors.New("store.url is not a valid PostgreSQL URL") // The parser's message may quote the password.
	}
	if settings.ConnectTimeout == 0 {
		settings.ConnectTimeout = queryTimeout
	}
	return stdlib.OpenDB(*settings), nil
}

// Close closes the connections.
func (s *Store) Close() error { return s.db.Close() }

// prepared returns a statement that each connection parses only once.
func (s *Store) prepared(ctx context.Context, text string) (*sql.Stmt, error) {
	known, ok := s.statements.Load(text)
	if !ok {
		statement, err := s.db.PrepareContext(ctx, text)
		if err != nil {
			return nil, err
		}
		if known, ok = s.statements.LoadOrStore(text, statement); ok {
			_ = statement.Close()
		}
	}
	return known.(*sql.Stmt), nil
}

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
