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
	if err := c.actor().CheckWrapper(); err != nil {
		return err
	}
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
	server := catalog.Server{Name: stmt.Servername, Type: stmt.Servertype, Version: stmt.Version, Access: catalog.Access{Owner: c.actor().OID}}
	server.Options, err = changedOptions(nil, stmt.Options, remote.OnServer)
	if err == nil && extension == nil {
		// Nobody asked for it, so it is put where it keeps no schema from being dropped.
		extension, err = c.newExtension(catalog.SystemSchema)
	}
	if err == nil {
		err = c.holdRoles(server.Owner)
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

func (c *change) checkOwnsServer(server *catalog.Server) error {
	return c.actor().CheckOwner(server.Access, "foreign server", server.Name)
}

func (c *change) editOwnServer(name string, edit func(*catalog.Server) error) error {
	return c.editServer(name, func(server *catalog.Server) error { return cmp.Or(c.checkOwnsServer(server), edit(server)) })
}

func (c *change) alterServer(stmt *pg.AlterForeignServerStmt) error {
	return c.editOwnServer(stmt.Servername, func(server *catalog.Server) (err error) {
		if len(stmt.Options) > 0 && !c.actor().Superuser {
			return c.actor().CheckWrapper()
		}
		if stmt.HasVersion {
			server.Version = stmt.Version
		}
		server.Options, err = changedOptions(server.Options, stmt.Options, remote.OnServer)
		return err
	})
}

func (c *change) renameServer(from, to string) error {
	return c.editOwnServer(from, func(server *catalog.Server) error {
		if server.Name = to; c.current().ServerNamed(to) != nil {
			return c.duplicate(false, serverExists, to)
		}
		return nil
	})
}

func (c *change) commentOnServer(name, text string) error {
	return c.editOwnServer(name, func(server *catalog.Server) error {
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

func shownRole(current *catalog.Catalog, role uint32) string {
	return cmp.Or(current.RoleName(role), "public")
}

// editMapping gives edit a server and the role of a mapping. A server's owner may change any
// mapping, and a role that may use it its own.
func (c *change) editMapping(user *pg.RoleSpec, server string, edit func(server *catalog.Server, role uint32) error) error {
	role, err := c.findGrantee(user)
	if err == nil {
		err = c.holdRoles(role.OID)
	}
	if err != nil {
		return err
	}
	return c.editServer(server, func(server *catalog.Server) error {
		refusal := c.checkOwnsServer(server)
		if refusal != nil && role.OID == c.actor().OID {
			refusal = c.checkServerUse(server)
		}
		if refusal != nil {
			return refusal
		}
		return edit(server, role.OID)
	})
}

func (c *change) checkServerUse(server *catalog.Server) error {
	if c.actor().On(catalog.ServerClass, server.Access)&catalog.MayUse == 0 {
		return catalog.Denied("foreign server", server.Name)
	}
	return nil
}

// mappingOptions is changedOptions for a user mapping.
func (c *change) mappingOptions(options catalog.ForeignOptions, clause []*pg.Node) (catalog.ForeignOptions, error) {
	options, err := changedOptions(options, clause, remote.OnMapping)
	if err == nil && !c.actor().Superuser && !remote.IsOn(options, "password_required", true) {
		err = pgerr.New(pgerr.InsufficientPrivilege, "password_required=false is superuser-only").
			WithHint("User mappings with the password_required option set to false may only be created or modified by the superuser.")
	}
	return options, err
}

func (c *change) createMapping(stmt *pg.CreateUserMappingStmt) error {
	return c.editMapping(stmt.User, stmt.Servername, func(server *catalog.Server, role uint32) (err error) {
		if server.MappingOf(role) >= 0 {
			return c.duplicate(stmt.IfNotExists, `user mapping for "%s" already exists for server "%s"`, shownRole(c.current(), role), server.Name)
		}
		mapping := catalog.UserMapping{Role: role}
		if mapping.Options, err = c.mappingOptions(nil, stmt.Options); err != nil {
			return err
		}
		mapping.OID, err = c.editor.NewOIDs(1)
		server.Mappings = append(server.Mappings, mapping)
		return err
	})
}

func (c *change) findMapping(server *catalog.Server, role uint32) (int, error) {
	if position := server.MappingOf(role); position >= 0 {
		return position, nil
	}
	return 0, pgerr.New(pgerr.UndefinedObject, `user mapping for "%s" does not exist for server "%s"`, shownRole(c.current(), role), server.Name)
}

func (c *change) alterMapping(stmt *pg.AlterUserMappingStmt) error {
	return c.editMapping(stmt.User, stmt.Servername, func(server *catalog.Server, role uint32) error {
		position, err := c.findMapping(server, role)
		if err == nil {
			mapping := &server.Mappings[position]
			mapping.Options, err = c.mappingOptions(mapping.Options, stmt.Options)
		}
		return err
	})
}

func (c *change) dropMapping(stmt *pg.DropUserMappingStmt) error {
	err := c.editMapping(stmt.User, stmt.Servername, func(server *catalog.Server, role uint32) error {
		position, err := c.findMapping(server, role)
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
