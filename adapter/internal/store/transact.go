package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A queue lets transactions wait here, where it is fair, and not in the database's locks.
// Those that waited together share one commit, which is most of their cost.
type queue struct {
	turns    chan struct{} // holds a token for each commit under way
	maxBatch int

	mu      sync.Mutex
	waiting []*job
}

// SQLite has one writer. On PostgreSQL two batches could lock the same rows in different orders.
func sqliteQueue() *queue   { return &queue{turns: make(chan struct{}, 1), maxBatch: 256} }
func postgresQueue() *queue { return &queue{turns: make(chan struct{}, maxConnections/2), maxBatch: 1} }

type job struct {
	work func(*transaction) error
	err  error
	done chan struct{}
}

// withdraw reports whether j was still waiting.
func (q *queue) withdraw(j *job) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.waiting, j)
	if i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
	}
	return i >= 0
}

func (q *queue) add(j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, j)
}

func (q *queue) nextBatch() []*job {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(len(q.waiting), q.maxBatch)
	batch := q.waiting[:n:n]
	q.waiting = q.waiting[n:]
	return batch
}

// transact commits what work does if it succeeds. It takes no context, as a
// cancellation could leave in doubt whether a count was taken.
func (s *Store) transact(work func(*transaction) error) error {
	const queueTimeout = 6 * queryTimeout
	j, q := &job{work: work, done: make(chan struct{})}, s.queue
	q.add(j)
	for impatient := time.After(queueTimeout); ; {
		select {
		case q.turns <- struct{}{}:
			batch := q.nextBatch()
			s.commit(batch)
			if <-q.turns; len(batch) == 0 {
				<-j.done // Another turn has it.
				return j.err
			}
		case <-j.done:
			return j.err
		case <-impatient:
			if q.withdraw(j) {
				return errors.New("store: too many writes are waiting")
			}
		}
	}
}

func (s *Store) commit(batch []*job) {
	if len(batch) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
	defer cancel()
	tx, err := s.db.BeginTx(ctx, nil)
	if err == nil {
		defer func() { _ = tx.Rollback() }()
		if err = (&transaction{s, s.forQuickStatements(ctx), tx, map[string]*sql.Stmt{}}).run(batch); err == nil {
			err = tx.Commit()
		}
	}
	for _, j := range batch {
		if err != nil {
			j.err = fmt.Errorf("store: %w", err)
		}
		close(j.done)
	}
}

type transaction struct {
	store      *Store
	ctx        context.Context
	tx         *sql.Tx
	statements map[string]*sql.Stmt
}

const beginJob, undoJob, endJob = "SAVEPOINT job", "ROLLBACK TO job", "RELEASE job"

// run undoes a job that fails, and keeps the others.
func (t *transaction) run(batch []*job) error {
	if len(batch) == 1 {
		return batch[0].work(t)
	}
	for _, j := range batch {
		if err := t.exec(beginJob); err != nil {
			return err
		}
		if j.err = j.work(t); j.err != nil {
			if err := t.exec(undoJob); err != nil {
				return err // Not the job's own, which the others would take for theirs.
			}
		}
		if err := t.exec(endJob); err != nil {
			return err
		}
	}
	return nil
}

// prepared returns the store's prepared statement for use in the transaction, or nil.
func (t *transaction) prepared(text string) *sql.Stmt {
	if shared := t.store.prepared[text]; shared != nil && t.statements[text] == nil {
		t.statements[text] = t.tx.StmtContext(t.ctx, shared)
	}
	return t.statements[text]
}

func (t *transaction) exec(text string, args ...any) (err error) {
	if statement := t.prepared(text); statement != nil {
		_, err = statement.ExecContext(t.ctx, args...)
	} else {
		_, err = t.tx.ExecContext(t.ctx, text, args...)
	}
	return err
}

func (t *transaction) queryRow(text string, args ...any) *sql.Row {
	if statement := t.prepared(text); statement != nil {
		return statement.QueryRowContext(t.ctx, args...)
	}
	return t.tx.QueryRowContext(t.ctx, text, args...)
}
