package session

import (
	"strings"

	"cairn/catalog"
	"cairn/exec/usage"
	"cairn/sql/pgerr"
)

// loginRole finds the role that a client has authenticated as. The engine's own sessions
// are the first superuser's, whatever that is called now.
func (e *Engine) loginRole(login Login) (*catalog.Role, error) {
	shared, err := e.store.Shared()
	if err != nil {
		return nil, err
	}
	switch role := shared.RoleNamed(login.User); {
	case login.internal:
		return shared.RoleByOID(catalog.SuperuserOID), nil
	case role == nil:
		return nil, pgerr.New(pgerr.InvalidAuthorization, `role "%s" does not exist`, login.User)
	case !role.Login:
		return nil, pgerr.New(pgerr.InvalidAuthorization, `role "%s" is not permitted to log in`, login.User)
	default:
		return role, nil
	}
}

// admit checks that the role may be in the database, and gives the session its settings.
func (s *Session) admit(login Login) error {
	s.declareSettings()
	tables, err := s.newestCatalog()
	if err != nil {
		return err
	}
	if !login.internal {
		if err := s.checkEntry(s.actor(tables)); err != nil {
			return err
		}
		s.applyStoredSettings(tables)
	}
	return s.initSettings(login.Settings)
}

func (s *Session) checkEntry(actor *catalog.Actor) error {
	database := actor.Catalog.Properties()
	switch {
	case database.Closed:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `database "%s" is not currently accepting connections`, s.database)
	case actor.Superuser:
		return nil
	case s.engine.exceeds(actor.ConnectionLimit, func(other *Session) bool { return other.login.OID == actor.OID }):
		return pgerr.New(pgerr.TooManyConnections, `too many connections for role "%s"`, actor.Name)
	case actor.On(catalog.DatabaseClass, database.Access)&catalog.MayConnect == 0:
		return catalog.Denied("database", `"`+s.database+`"`).WithDetail("User does not have CONNECT privilege.")
	case s.engine.exceeds(database.ConnectionLimit, func(other *Session) bool { return other.database == s.database }):
		return pgerr.New(pgerr.TooManyConnections, `too many connections for database "%s"`, s.database)
	default:
		return nil
	}
}

// exceeds reports whether more sessions pass a test than a limit allows.
func (e *Engine) exceeds(limit int, counts func(*Session) bool) bool {
	if limit == catalog.NoLimit {
		return false
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, s := range e.sessions {
		if counts(s) {
			limit--
		}
	}
	return limit < 0
}

// applyStoredSettings goes from the most general to the most specific. Whoever stored a
// setting was allowed to, and one that no longer holds must not lock the role out.
func (s *Session) applyStoredSettings(tables *catalog.Catalog) {
	for _, role := range []*catalog.Role{tables.Everyone(), s.login} {
		for _, database := range []uint32{0, s.conn.DatabaseOID()} {
			for _, entry := range role.Settings[database] {
				name, value, _ := strings.Cut(entry, "=")
				def, err := s.settings.findOrDeclare(name)
				if err == nil {
					err = s.assign(def, value, false)
				}
				if err != nil {
					s.notify(pgerr.From(err).WithSeverity(pgerr.SeverityWarning))
				}
			}
		}
	}
}

// meter returns where the current role's usage is counted.
func (s *Session) meter() *usage.Meter {
	user := s.settings.current.user()
	if user != s.metered {
		if s.meters[user.Name] == nil {
			s.meters[user.Name] = s.engine.usage.NewMeter(s.conn.DatabaseOID(), user.Name)
		}
		s.metered, s.latestMeter = user, s.meters[user.Name]
	}
	return s.latestMeter
}

func (s *Session) closeMeters() {
	for _, meter := range s.meters {
		meter.Close()
	}
}
