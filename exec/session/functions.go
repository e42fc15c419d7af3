package session

import (
	"strings"

	"cairn/sql/pgerr"
)

// User implements builtin.Session.
func (s *Session) User() string { return s.user }

// Database implements builtin.Session.
func (s *Session) Database() string { return s.database }

// BackendPID implements builtin.Session. It is positive, and unique among the
// open sessions.
func (s *Session) BackendPID() int32 { return s.pid }

// Setting implements builtin.Session.
func (s *Session) Setting(name string) (string, error) {
	s.settingsLock.Lock()
	defer s.settingsLock.Unlock()
	def, err := s.settings.find(name)
	if err != nil {
		return "", err
	}
	return s.valueOf(def), nil
}

// SetSetting implements builtin.Session.
func (s *Session) SetSetting(name, value string, local bool) (string, error) {
	s.settingsLock.Lock()
	defer s.settingsLock.Unlock()
	if err := s.set(name, value, local); err != nil {
		return "", err
	}
	def, err := s.settings.find(name)
	return s.valueOf(def), err
}

// RelationBytes implements builtin.Session.
func (s *Session) RelationBytes(name string) (int64, error) {
	s.settingsLock.Lock()
	defer s.settingsLock.Unlock()
	parts, ok := splitNames(name, '.')
	if len(parts) == 3 && parts[0] == s.database {
		parts = parts[1:]
	}
	if !ok || len(parts) == 0 || len(parts) > 2 {
		return 0, pgerr.New(pgerr.InvalidName, "invalid name syntax")
	}
	schema := ""
	if len(parts) == 2 {
		schema = parts[0]
	}
	view := s.txn.View()
	defer view.Release()
	tables, err := s.conn.Catalog(view)
	if err != nil {
		return 0, err
	}
	table, ok := tables.Lookup(s.settings.current.searchPath, schema, parts[len(parts)-1])
	if !ok {
		return 0, pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, strings.Join(parts, "."))
	}
	if rows := view.Table(table.OID); rows != nil {
		return rows.DiskBytes(), nil
	}
	return 0, nil
}
