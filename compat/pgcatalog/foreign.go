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

func (m userMapping) roleOID() uint32 {
	role, _ := catalog.RoleNamed(m.Role)
	return role.OID
}

func foreignRelations() relations {
	wrapperName := func(extension) string { return catalog.PostgresWrapper }
	mappingOID, mappingServer := func(m userMapping) uint32 { return m.OID }, func(m userMapping) uint32 { return m.server.OID }
	mappingOptions := of("umoptions", func(m userMapping) []string { return optionTexts(m.Options) })
	available := func(c *catalog.Catalog) []bool { return []bool{c.Extension() != nil} }
	const about = "Reads tables of other PostgreSQL servers."
	return relations{
		"pg_extension": view[extension]{
			rows: extensions, fixed: fixed{"extowner": ownerOID, "extrelocatable": "t", "extversion": wrapperVersion},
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
		"pg_foreign_data_wrapper": view[extension]{rows: extensions, fixed: fixed{"fdwowner": ownerOID}, columns: []column[extension]{
			of("oid", extension.WrapperOID), of("fdwname", wrapperName),
		}},
		"pg_foreign_server": view[server]{rows: servers, fixed: fixed{"srvowner": ownerOID}, columns: []column[server]{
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
			of("usename", func(m userMapping) string { return cmp.Or(m.Role, "public") }),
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
func optionsView[R any](objects func(*catalog.Catalog) []R, options func(R) catalog.ForeignOptions, names []column[R]) source {
	return view[option[R]]{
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
		of("authorization_identifier", func(m userMapping) string { return cmp.Or(m.Role, "PUBLIC") }))
	ofTable := tableName("foreign_table", itself[*catalog.Table])
	return relations{
		"information_schema.foreign_data_wrappers": view[extension]{
			rows: extensions, columns: []column[extension]{database[extension]("foreign_data_wrapper_catalog")},
			fixed: fixed{"foreign_data_wrapper_name": catalog.PostgresWrapper, "authorization_identifier": ownerName, "foreign_data_wrapper_language": "c"},
		},
		"information_schema.foreign_servers": view[server]{
			rows: servers, fixed: fixed{"foreign_data_wrapper_name": catalog.PostgresWrapper, "authorization_identifier": ownerName},
			columns: append(slices.Clone(ofServer), database[server]("foreign_data_wrapper_catalog"),
				of("foreign_server_type", func(s server) string { return s.Type }),
				of("foreign_server_version", func(s server) string { return s.Version })),
		},
		"information_schema.user_mappings": view[userMapping]{rows: userMappings, columns: ofMapping},
		"information_schema.foreign_tables": view[*catalog.Table]{rows: tablesOf(foreignTableKind), columns: append(slices.Clone(ofTable),
			database[*catalog.Table]("foreign_server_catalog"),
			live("foreign_server_name", func(r *Reader, t *catalog.Table) (string, error) {
				return r.Catalog.ServerByOID(t.Foreign.Server).Name, nil
			}),
		)},
		"information_schema.foreign_server_options": optionsView(servers, func(s server) catalog.ForeignOptions { return s.Options }, ofServer),
		"information_schema.user_mapping_options": optionsView(userMappings,
			func(m userMapping) catalog.ForeignOptions { return m.Options }, ofMapping),
		"information_schema.foreign_table_options": optionsView(tablesOf(foreignTableKind),
			func(t *catalog.Table) catalog.ForeignOptions { return t.Foreign.Options }, ofTable),
		"information_schema.column_options": optionsView(attributes, attribute.foreignOptions, columnName()),
	}
}
