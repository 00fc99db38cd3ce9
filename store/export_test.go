package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"path/filepath"
)

// CheapenPassphrases makes new passphrases quick to try.
func CheapenPassphrases() { scryptCost = 4 }

// InjectFaults makes each statement, and each write to the folder's notes,
// first ask fault whether to fail.
func (s *Store) InjectFaults(fault func() error) {
	disk := s.folder.(*diskFolder)
	s.db.Close()
	s.db = sql.OpenDB(faultyConnector{connector(fileURI(filepath.Join(disk.dir, databaseFile))), fault})
	s.folder = faultyFolder{disk, fault}
}

type faultyConnector struct {
	connector
	fault func() error
}

func (c faultyConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.connector.Connect(ctx)
	return faultyConn{conn, c.fault}, err
}

type faultyConn struct {
	driver.Conn
	fault func() error
}

func (c faultyConn) Prepare(query string) (driver.Stmt, error) {
	if query != "ROLLBACK" {
		if err := c.fault(); err != nil {
			return nil, err
		}
	}
	return c.Conn.Prepare(query)
}

type faultyFolder struct {
	folder
	fault func() error
}

func (f faultyFolder) note(session string, files []string) error {
	if err := f.fault(); err != nil {
		return err
	}
	return f.folder.note(session, files)
}

func (f faultyFolder) flushNotes(sessions []string) error {
	if err := f.fault(); err != nil {
		return err
	}
	return f.folder.flushNotes(sessions)
}
