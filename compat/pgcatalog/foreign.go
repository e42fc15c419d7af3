package pgcatalog

import (
	"cmp"
	"slices"

	"cairn/catalog"
)

const wrapperVersion = "1.1"

func optionTexts(options catalog.ForeignOptions) []string {
	return each(options, func(o catalog.ForeignOption) string { return o.Name + "=" + o.Value })
}

func (a attribute) foreignOptions() catalog.ForeignOptions {
	if a.RemoteName == "" {
		return nil
	}
	return catalog.ForeignOptions{{Name: "column_name", Value: a.RemoteName}}
}

type extension = *catalog.Extension

func extensions(c *catalog.Catalog) []extension {
	return when(c.Extension() != nil, []extension{c.Extension()})
}

// server is a foreign server, with its wrapper's OID.
type server struct {
	catalog.Server
	wrapper uint32
}

func servers(c *catalog.Catalog) []server {
	return each(c.Servers(), func(s catalog.Server) server { return server{s, c.Extension().WrapperOID()} })
}

type userMapping struct {
	catalog.UserMapping
	server server
}

func userMappings(c *catalog.Catalog) (all []userMapping) {
	for _, s := range servers(c) {
		for _, m := range s.Mappings {
			all = append(all, userMapping{m, s})
		}
	}
	return all
}

func (m userMapping) roleOID() uint32 { return m.Role }

func foreignRelations() relations {
	wrapperName := func(extension) string { return catalog.PostgresWrapper }
	mappingOID, mappingServer := func(m userMapping) uint32 { return m.OID }, func(m userMapping) uint32 { return m.server.OID }
	mappingOptions := live("umoptions", func(r *Reader, m userMapping) ([]string, error) {
		return when(readsOptions(r.Actor, m), optionTexts(m.Options)), nil
	})
	available := func(c *catalog.Catalog) []bool { return []bool{c.Extension() != nil} }
	const about = "Reads tables of other PostgreSQL servers."
	return relations{
		"pg_extension": view[extension]{
			rows: extensions, fixed: fixed{"extowner": superuserOID, "extrelocatable": "t", "extversion": wrapperVersion},
			columns: []column[extension]{
				of("oid", func(e extension) uint32 { return e.OID }), of("extname", wrapperName),
				of("extnamespace", func(e extension) uint32 { return e.Schema }),
			},
		},
		"pg_available_extensions": view[bool]{
			rows: available, fixed: fixed{"name": catalog.PostgresWrapper, "default_version": wrapperVersion, "comment": about},
			columns: []column[bool]{of("installed_version", func(installed bool) string { return when(installed, wrapperVersion) })},
		},
		"pg_available_extension_versions": view[bool]{rows: available, columns: []column[bool]{of("installed", itself[bool])}, fixed: fixed{
			"name": catalog.PostgresWrapper, "version": wrapperVersion, "superuser": "t", "trusted": "f", "relocatable": "t", "comment": about,
		}},
		"pg_foreign_data_wrapper": view[extension]{rows: extensions, fixed: fixed{"fdwowner": superuserOID}, columns: []column[extension]{
			of("oid", extension.WrapperOID), of("fdwname", wrapperName),
		}},
		"pg_foreign_server": view[server]{rows: servers, columns: []column[server]{
			of("srvowner", func(s server) uint32 { return s.Owner }), aclColumn("srvacl", func(s server) catalog.ACL { return s.ACL }),
			of("oid", func(s server) uint32 { return s.OID }),
			of("srvname", func(s server) string { return s.Name }),
			of("srvfdw", func(s server) uint32 { return s.wrapper }),
			of("srvtype", func(s server) string { return s.Type }),
			of("srvversion", func(s server) string { return s.Version }),
			of("srvoptions", func(s server) []string { return optionTexts(s.Options) }),
		}},
		"pg_user_mapping": view[userMapping]{rows: userMappings, columns: []column[userMapping]{
			of("oid", mappingOID), of("umuser", userMapping.roleOID), of("umserver", mappingServer), mappingOptions,
		}},
		"pg_user_mappings": view[userMapping]{rows: userMappings, columns: []column[userMapping]{
			of("umid", mappingOID), of("umuser", userMapping.roleOID), of("srvid", mappingServer), mappingOptions,
			of("srvname", func(m userMapping) string { return m.server.Name }),
			live("usename", func(r *Reader, m userMapping) (string, error) {
				return cmp.Or(r.Catalog.RoleName(m.Role), "public"), nil
			}),
		}},
		"pg_foreign_table": view[*catalog.Table]{rows: tablesOf(foreignTableKind), columns: []column[*catalog.Table]{
			of("ftrelid", func(t *catalog.Table) uint32 { return t.OID }),
			of("ftserver", func(t *catalog.Table) uint32 { return t.Foreign.Server }),
			of("ftoptions", func(t *catalog.Table) []string { return optionTexts(t.Foreign.Options) }),
		}},
	}
}

// option is an entry of the OPTIONS clause of an object.
type option[R any] struct {
	of R
	catalog.ForeignOption
}

// optionsView lists the options of what another view lists, which names name.
func optionsView[R any](objects func(*catalog.Catalog) []R, options func(R) catalog.ForeignOptions, names []column[R],
	shows func(*catalog.Actor, R) bool,
) source {
	return view[option[R]]{
		shows: func(a *catalog.Actor, o option[R]) bool { return shows(a, o.of) },
		rows: func(c *catalog.Catalog) (all []option[R]) {
			for _, object := range objects(c) {
				for _, o := range options(object) {
					all = append(all, option[R]{object, o})
				}
			}
			return all
		},
		columns: append(through(names, func(o option[R]) R { return o.of }),
			of("option_name", func(o option[R]) string { return o.Name }),
			of("option_value", func(o option[R]) verbatim { return verbatim(o.Value) })),
	}
}

func serverName[R any](get func(R) string) []column[R] {
	return []column[R]{database[R]("foreign_server_catalog"), of("foreign_server_name", get)}
}

func standardForeignRelations() relations {
	ofServer := serverName(func(s server) string { return s.Name })
	ofMapping := append(serverName(func(m userMapping) string { return m.server.Name }),
		roleName("authorization_identifier", userMapping.roleOID))
	ofTable := tableName("foreign_table", itself[*catalog.Table])
	return relations{
		"information_schema.foreign_data_wrappers": view[extension]{
			rows: extensions, shows: func(*catalog.Actor, extension) bool { return false }, columns: []column[extension]{
				database[extension]("foreign_data_wrapper_catalog"), roleName("authorization_identifier", func(extension) uint32 { return catalog.SuperuserOID }),
			},
			fixed: fixed{"foreign_data_wrapper_name": catalog.PostgresWrapper, "foreign_data_wrapper_language": "c"},
		},
		"information_schema.foreign_servers": view[server]{
			rows: servers, fixed: fixed{"foreign_data_wrapper_name": catalog.PostgresWrapper}, shows: usesServer,
			columns: append(slices.Clone(ofServer), database[server]("foreign_data_wrapper_catalog"),
				roleName("authorization_identifier", func(s server) uint32 { return s.Owner }),
				of("foreign_server_type", func(s server) string { return s.Type }),
				of("foreign_server_version", func(s server) string { return s.Version })),
		},
		"information_schema.user_mappings": view[userMapping]{
			rows: userMappings, columns: ofMapping, shows: func(a *catalog.Actor, m userMapping) bool { return usesServer(a, m.server) },
		},
		"information_schema.foreign_tables": view[*catalog.Table]{rows: tablesOf(foreignTableKind), shows: usesTable, columns: append(slices.Clone(ofTable),
			database[*catalog.Table]("foreign_server_catalog"),
			live("foreign_server_name", func(r *Reader, t *catalog.Table) (string, error) {
				return r.Catalog.ServerByOID(t.Foreign.Server).Name, nil
			}),
		)},
		"information_schema.foreign_server_options": optionsView(servers, func(s server) catalog.ForeignOptions { return s.Options }, ofServer, usesServer),
		"information_schema.user_mapping_options": optionsView(userMappings,
			func(m userMapping) catalog.ForeignOptions { return m.Options }, ofMapping, readsOptions),
		"information_schema.foreign_table_options": optionsView(tablesOf(foreignTableKind),
			func(t *catalog.Table) catalog.ForeignOptions { return t.Foreign.Options }, ofTable, usesTable),
		"information_schema.column_options": optionsView(attributes, attribute.foreignOptions, columnName(), usesAttribute),
	}
}
