package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/mattn/go-sqlite3"
)

const (
	busyTimeout = "PRAGMA busy_timeout = 30000;"
	// temp_store keeps sorts and statement journals out of temporary files.
	connectionSetup = busyTimeout + "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
)

// connector opens connections to the database at a URI.
type connector string

func connect(uri string) *sql.DB { return sql.OpenDB(connector(uri)) }

func fileURI(path string) string {
	u := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return u.String()
}

func (connector) Driver() driver.Driver { return &sqlite3.SQLiteDriver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Driver().Open(string(c) + "?_sync=FULL&_mutex=no&_stmt_cache_size=64")
	if err != nil {
		return nil, err
	}
	if _, err := conn.(driver.ExecerContext).ExecContext(ctx, connectionSetup, nil); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// tx is a transaction that remembers its first error. After one, statements
// do nothing, queries find nothing, and the transaction is rolled back.
type tx struct {
	// ctx is checked between statements and rows. The driver never sees it,
	// since an interrupted connection is closed, and a private history with it.
	ctx   context.Context
	conn  *sql.Conn
	store *Store
	err   error
}

// read runs f on one snapshot.
func (s *Store) read(ctx context.Context, f func(*tx)) error { return s.transact(ctx, "BEGIN", f) }

// write runs f as the only writer.
func (s *Store) write(ctx context.Context, f func(*tx)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	err := s.transact(ctx, "BEGIN IMMEDIATE", f)
	if diskFull(err) {
		s.purgeFailedWrite(ctx)
	}
	return err
}

func (s *Store) transact(ctx context.Context, begin string, f func(*tx)) error {
	return s.connected(ctx, func(t *tx) {
		committed := false
		defer func() {
			if !committed {
				// This fails only if SQLite has rolled back already.
				_, _ = t.conn.ExecContext(context.Background(), "ROLLBACK")
			}
		}()
		if t.exec(begin); t.err == nil {
			f(t)
		}
		t.exec("COMMIT")
		committed = t.err == nil
	})
}

func (s *Store) connected(ctx context.Context, f func(*tx)) error {
	conn, err := s.db.Conn(context.Background())
	if err != nil {
		return explain(err)
	}
	defer conn.Close()
	t := &tx{ctx: ctx, conn: conn, store: s}
	f(t)
	return explain(t.err)
}

func (t *tx) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *tx) ok() bool {
	t.fail(t.ctx.Err())
	return t.err == nil
}

// exec runs a statement and reports whether it changed a row.
func (t *tx) exec(query string, args ...any) (changed bool) {
	if !t.ok() {
		return false
	}
	result, err := t.conn.ExecContext(context.Background(), query, args...)
	if t.fail(err); err != nil {
		return false
	}
	n, _ := result.RowsAffected()
	return n > 0
}

// insert runs an INSERT and returns the new row's id.
func (t *tx) insert(query string, args ...any) (id int64) {
	t.exec(query, args...)
	t.row("SELECT last_insert_rowid()").scan(&id)
	return id
}

// query is a statement that has yet to run.
type query struct {
	t    *tx
	sql  string
	args []any
}

func (t *tx) row(sql string, args ...any) query { return query{t, sql, args} }

// scan reads the first row into dest, and reports whether there was one.
func (q query) scan(dest ...any) bool {
	for range q.each(dest...) {
		return true
	}
	return false
}

// each reads the rows into dest, one for each pass of the loop.
func (q query) each(dest ...any) func(yield func() bool) {
	return func(yield func() bool) {
		if !q.t.ok() {
			return
		}
		rows, err := q.t.conn.QueryContext(context.Background(), q.sql, q.args...)
		if q.t.fail(err); err != nil {
			return
		}
		defer rows.Close()
		for rows.Next() {
			if q.t.fail(rows.Scan(dest...)); !q.t.ok() || !yield() {
				return
			}
		}
		q.t.fail(rows.Err())
	}
}

// column returns the values of a query with one column.
func column[T any](t *tx, sql string, args ...any) (values []T) {
	var v T
	for range t.row(sql, args...).each(&v) {
		values = append(values, v)
	}
	return values
}

// retry calls try until it is done, fails, or ctx ends.
func retry(ctx context.Context, try func() (done bool, err error)) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if done, err := try(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// mentions tells SQLite's errors apart by their fixed wording, because the
// driver has no error type in a build without cgo.
func mentions(err error, phrases ...string) bool {
	for _, phrase := range phrases {
		if err != nil && strings.Contains(err.Error(), phrase) {
			return true
		}
	}
	return false
}

// advised is an error with the next step to take.
type advised struct {
	error
	advice string
}

func (a advised) Error() string { return a.error.Error() + ". " + a.advice }
func (a advised) Unwrap() error { return a.error }

func damaged(cause error) error {
	return advised{fmt.Errorf("%w (%w)", ErrDamaged, cause), "Restore the data folder from a backup, or move it away to start afresh"}
}

func diskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EFBIG) || mentions(err, "disk is full", "disk I/O error")
}

// explain adds the next step to a fault of the disk or the database.
func explain(err error) error {
	switch {
	case err == nil || errors.As(err, new(advised)):
		return err
	case mentions(err, "disk image is malformed", "malformed database schema", "file is not a database"):
		return damaged(err)
	case diskFull(err):
		return advised{err, "Free some space on the data folder's disk and try again"}
	case errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || mentions(err, "readonly database", "unable to open database file"):
		return advised{err, "Make the data folder writable, or choose another"}
	case mentions(err, "database is locked"):
		return advised{err, "Close the program that is holding the history, and try again"}
	}
	return err
}
