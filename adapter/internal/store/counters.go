package store

import (
	"context"
	"errors"
	"time"

	"restmcp/policy"
)

// increment takes a kind, a hashed id, an amount, the end of a window that opens
// now, and the time. It locks the row, so a transaction's counts are exact.
const increment = `INSERT INTO restmcp_counters AS c (kind, id, count, expires) VALUES ($1, $2, $3, $4)
	ON CONFLICT (kind, id) DO UPDATE SET
		count = excluded.count + CASE WHEN c.expires > $5 THEN c.count ELSE 0 END,
		expires = CASE WHEN c.expires > $5 THEN c.expires ELSE excluded.expires END
	RETURNING count, expires`

// Increment adds one to a counter, and returns the count and when it starts
// over. A new or expired counter lasts for window.
func (s *Store) Increment(ctx context.Context, kind, id string, window time.Duration) (count int64, ends time.Time, err error) {
	now := s.now()
	var expires int64
	err = s.query(ctx, increment, []any{kind, hash(id), 1, now.Add(window).UnixMilli(), now.UnixMilli()}, []any{&count, &expires}, func() error { return nil })
	return count, time.UnixMilli(expires), err
}

// policyKind is the kind of the counters and remembered keys of policy.Counters.
const policyKind = "policy"

var errOver = errors.New("a charge is over its maximum")

// Reserve is that of policy.Counters. All callers list their charges in one order, so none deadlocks.
func (s *Store) Reserve(_ context.Context, charges []policy.Charge) (over int, err error) {
	err = s.transact(func(tx *transaction) error {
		for over = range charges {
			if err := s.charge(tx, &charges[over]); err != nil {
				return err
			}
		}
		over = -1
		return nil
	})
	if errors.Is(err, errOver) {
		err = nil
	}
	return over, err
}

func (s *Store) charge(tx *transaction, c *policy.Charge) error {
	now := s.now().UnixMilli()
	add := func(key string, amount int) (count int, err error) {
		ends := c.Ends.UnixMilli()
		err = tx.queryRow(increment, policyKind, hash(key), amount, ends, now).Scan(&count, &ends)
		if key == c.Key {
			c.Ends = time.UnixMilli(ends)
		}
		return count, err
	}
	if c.Values != nil {
		if _, err := add(c.Key, 0); err != nil { // for its lock and its window
			return err
		}
		fresh := []string{}
		for _, value := range c.Values {
			if uses, err := add(c.ValueKey(value), 1); err != nil {
				return err
			} else if uses == 1 {
				fresh = append(fresh, value)
			}
		}
		c.Values = fresh
	}
	count, err := add(c.Key, c.Amount())
	if err == nil && c.Amount() > 0 && count > c.Max {
		return errOver
	}
	return err
}

// Refund is that of policy.Counters.
func (s *Store) Refund(_ context.Context, charges []policy.Charge) error {
	const row = " WHERE kind = $1 AND id = $2 AND expires = $3"
	return s.transact(func(tx *transaction) (err error) {
		for _, c := range charges {
			run := func(statement, key string, more ...any) {
				if err == nil {
					err = tx.exec(statement, append([]any{policyKind, hash(key), c.Ends.UnixMilli()}, more...)...)
				}
			}
			run("UPDATE restmcp_counters SET count = count - $4"+row, c.Key, c.Amount())
			run("DELETE FROM restmcp_counters"+row+" AND count <= 0", c.Key)
			for _, value := range c.Values {
				run("DELETE FROM restmcp_counters"+row, c.ValueKey(value))
			}
		}
		return err
	})
}

// Remember is that of policy.Counters.
func (s *Store) Remember(_ context.Context, keys []string, until time.Time) error {
	return s.transact(func(tx *transaction) error {
		for _, key := range keys {
			if err := tx.exec(`INSERT INTO restmcp_counters (kind, id, count, expires) VALUES ($1, $2, 1, $3)
				ON CONFLICT (kind, id) DO UPDATE SET expires = excluded.expires`, policyKind, hash(key), until.UnixMilli()); err != nil {
				return err
			}
		}
		return nil
	})
}

// Recalls is that of policy.Counters.
func (s *Store) Recalls(ctx context.Context, key string) (kept bool, err error) {
	err = s.query(ctx, "SELECT count FROM restmcp_counters WHERE kind = $1 AND id = $2 AND expires > $3",
		[]any{policyKind, hash(key), s.now().UnixMilli()}, []any{new(int64)}, func() error { kept = true; return nil })
	return kept, err
}
