package ddl

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/exec/remote"
	"cairn/sql/pgerr"
)

const serverExists = `server "%s" already exists`

func (c *change) createServer(stmt *pg.CreateForeignServerStmt) error {
	extension, err := c.lockExtension()
	if err != nil {
		return err
	}
	if c.current().ServerNamed(stmt.Servername) != nil {
		return c.duplicate(stmt.IfNotExists, serverExists, stmt.Servername)
	}
	if err := checkWrapper(stmt.Fdwname); err != nil {
		return err
	}
	server := catalog.Server{Name: stmt.Servername, Type: stmt.Servertype, Version: stmt.Version}
	server.Options, err = changedOptions(nil, stmt.Options, remote.OnServer)
	if err == nil && extension == nil {
		// Nobody asked for it, so it is put where it keeps no schema from being dropped.
		extension, err = c.newExtension(catalog.SystemSchema)
	}
	if err == nil {
		server.OID, err = c.editor.NewOIDs(1)
	}
	if err != nil {
		return err
	}
	extension.Servers = append(extension.Servers, server)
	return c.saveExtension(extension)
}

func missingServer(name string) error {
	return pgerr.New(pgerr.UndefinedObject, `server "%s" does not exist`, name)
}

// lockServer returns a copy of the extension, and a server within it.
func (c *change) lockServer(name string) (*catalog.Extension, *catalog.Server, error) {
	extension, err := c.lockExtension()
	if err != nil {
		return nil, nil, err
	}
	position := slices.IndexFunc(c.current().Servers(), func(server catalog.Server) bool { return server.Name == name })
	if position < 0 {
		return nil, nil, missingServer(name)
	}
	return extension, &extension.Servers[position], nil
}

func (c *change) editServer(name string, edit func(*catalog.Server) error) error {
	extension, server, err := c.lockServer(name)
	if err == nil {
		err = edit(server)
	}
	if err != nil {
		return err
	}
	return c.saveExtension(extension)
}

func (c *change) alterServer(stmt *pg.AlterForeignServerStmt) error {
	return c.editServer(stmt.Servername, func(server *catalog.Server) (err error) {
		if stmt.HasVersion {
			server.Version = stmt.Version
		}
		server.Options, err = changedOptions(server.Options, stmt.Options, remote.OnServer)
		return err
	})
}

func (c *change) renameServer(from, to string) error {
	return c.editServer(from, func(server *catalog.Server) error {
		if server.Name = to; c.current().ServerNamed(to) != nil {
			return c.duplicate(false, serverExists, to)
		}
		return nil
	})
}

func (c *change) commentOnServer(name, text string) error {
	return c.editServer(name, func(server *catalog.Server) error {
		server.Comment = text
		return nil
	})
}

// changedOptions returns a copy of options after an OPTIONS clause.
func changedOptions(options catalog.ForeignOptions, clause []*pg.Node, place remote.Place) (catalog.ForeignOptions, error) {
	options = slices.Clone(options)
	for _, node := range clause {
		item := node.GetDefElem()
		position, value := options.Position(item.Defname), item.Arg.GetString_().GetSval()
		switch adds := item.Defaction != pg.DefElemAction_DEFELEM_SET && item.Defaction != pg.DefElemAction_DEFELEM_DROP; {
		case adds && position >= 0:
			return nil, pgerr.New(pgerr.DuplicateObject, `option "%s" provided more than once`, item.Defname)
		case adds:
			options = append(options, catalog.ForeignOption{Name: item.Defname, Value: value})
		case position < 0:
			return nil, pgerr.New(pgerr.UndefinedObject, `option "%s" not found`, item.Defname)
		case item.Defaction == pg.DefElemAction_DEFELEM_SET:
			options[position].Value = value
		default:
			options = slices.Delete(options, position, position+1)
		}
		// Checking as it goes keeps the list short.
		if err := remote.CheckOptions(place, options); err != nil {
			return nil, err
		}
	}
	return options, nil
}

func shownRole(role string) string { return cmp.Or(role, "public") }

// editMapping gives edit a server and the role of a mapping, which is empty for PUBLIC.
func (c *change) editMapping(user *pg.RoleSpec, server string, edit func(server *catalog.Server, role string) error) error {
	role := ""
	if user.Roletype != pg.RoleSpecType_ROLESPEC_PUBLIC {
		if err := c.checkRole(user); err != nil {
			return err
		}
		role = cmp.Or(user.Rolename, c.Run.Session.User())
	}
	return c.editServer(server, func(server *catalog.Server) error { return edit(server, role) })
}

func (c *change) createMapping(stmt *pg.CreateUserMappingStmt) error {
	return c.editMapping(stmt.User, stmt.Servername, func(server *catalog.Server, role string) (err error) {
		if server.MappingOf(role) >= 0 {
			return c.duplicate(stmt.IfNotExists, `user mapping for "%s" already exists for server "%s"`, shownRole(role), server.Name)
		}
		mapping := catalog.UserMapping{Role: role}
		if mapping.Options, err = changedOptions(nil, stmt.Options, remote.OnMapping); err != nil {
			return err
		}
		mapping.OID, err = c.editor.NewOIDs(1)
		server.Mappings = append(server.Mappings, mapping)
		return err
	})
}

func findMapping(server *catalog.Server, role string) (int, error) {
	if position := server.MappingOf(role); position >= 0 {
		return position, nil
	}
	return 0, pgerr.New(pgerr.UndefinedObject, `user mapping for "%s" does not exist for server "%s"`, shownRole(role), server.Name)
}

func (c *change) alterMapping(stmt *pg.AlterUserMappingStmt) error {
	return c.editMapping(stmt.User, stmt.Servername, func(server *catalog.Server, role string) error {
		position, err := findMapping(server, role)
		if err == nil {
			mapping := &server.Mappings[position]
			mapping.Options, err = changedOptions(mapping.Options, stmt.Options, remote.OnMapping)
		}
		return err
	})
}

func (c *change) dropMapping(stmt *pg.DropUserMappingStmt) error {
	err := c.editMapping(stmt.User, stmt.Servername, func(server *catalog.Server, role string) error {
		position, err := findMapping(server, role)
		if err == nil {
			server.Mappings = slices.Delete(server.Mappings, position, position+1)
		}
		return err
	})
	if stmt.MissingOk && isAbsence(err) {
		c.skip(err, pgerr.SuccessfulCompletion)
		return nil
	}
	return err
}
