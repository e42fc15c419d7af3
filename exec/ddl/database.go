package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/pgerr"
)

// databaseOptions has, for each option of CREATE DATABASE, the values that describe
// every database here, in lower case and without punctuation.
var databaseOptions = map[string][]string{
	"template":          {"template0", "template1"},
	"encoding":          {"utf8", "unicode", "6"},
	"locale":            codePointLocales,
	"lc_collate":        codePointLocales,
	"lc_ctype":          codePointLocales,
	"builtin_locale":    codePointLocales,
	"locale_provider":   {"libc", "builtin"},
	"strategy":          {"wallog", "filecopy"},
	"tablespace":        {"pgdefault"},
	"connection_limit":  {"-1"},
	"allow_connections": {"true", "on"},
	"is_template":       {"false", "off"},
}

var codePointLocales = []string{"c", "posix", "cutf8"}

func (c *change) createDatabase(stmt *pg.CreatedbStmt) error {
	if err := c.RunAlone("CREATE DATABASE"); err != nil {
		return err
	}
	if _, err := readOptionSet(stmt.Options); err != nil {
		return err
	}
	for _, node := range stmt.Options {
		if err := c.checkDatabaseOption(node.GetDefElem()); err != nil {
			return err
		}
	}
	return c.editor.CreateDatabase(stmt.Dbname)
}

func (c *change) checkDatabaseOption(option *pg.DefElem) error {
	name, value := option.Defname, optionText(option)
	accepted, known := databaseOptions[name]
	plain := strings.NewReplacer("-", "", "_", "", ".", "").Replace(strings.ToLower(value))
	switch {
	case name == "owner" && option.Arg != nil:
		return c.checkRole(&pg.RoleSpec{Rolename: value})
	case !known && !slices.Contains([]string{"owner", "icu_locale", "icu_rules", "collation_version", "oid"}, name):
		return pgerr.New(pgerr.SyntaxError, `option "%s" not recognized`, name).At(option.Location)
	case option.Arg == nil || slices.Contains(accepted, plain) || slices.Contains(accepted, value):
		return nil
	default:
		return pgerr.Unsupported(`CREATE DATABASE with %s "%s"`, strings.ToUpper(name), value).At(option.Location)
	}
}

func (c *change) dropDatabase(stmt *pg.DropdbStmt) error {
	if err := c.RunAlone("DROP DATABASE"); err != nil {
		return err
	}
	// FORCE is the only option that the grammar has.
	err := c.editor.DropDatabase(stmt.Dbname, len(stmt.Options) > 0)
	if stmt.MissingOk && hasCode(err, pgerr.InvalidCatalogName) {
		c.skip(err, pgerr.SuccessfulCompletion)
		return nil
	}
	return err
}
