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
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Options say where a Store is.
type Options struct {
	URL  string   // sqlite:PATH or postgres://...
	Keys []string // base64, newest first
	// MustExist refuses to make a new SQLite file.
	MustExist bool
	Now       func() time.Time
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
	if err == nil && s.isSQLite {
		err = s.prepare(ctx, countUnchanged, increment, beginJob, endJob)
	}
	if err != nil {
		if s.db != nil {
			_ = s.db.Close()
		}
		return nil, fmt.Errorf("store: %w", err)
	}
	return s, nil
}

// prepare is for the statements that SQLite runs on every call. PostgreSQL's driver
// prepares by itself, unless the URL tells it not to, as some poolers need.
func (s *Store) prepare(ctx context.Context, statements ...string) (err error) {
	s.prepared = map[string]*sql.Stmt{}
	for _, text := range statements {
		if s.prepared[text], err = s.db.PrepareContext(ctx, text); err != nil {
			return err
		}
	}
	return nil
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
