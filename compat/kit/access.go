package kit

import (
	"cmp"
	"slices"
	"strings"

	"cairn/catalog"
)

// access is who owns a view and who may use it. A kit has neither, so a view that is made
// anew keeps what the database had. Its roles are quoted.
type access struct {
	// owner is empty for the role that applies the kit.
	owner  string
	grants []grant
	// presumed lists the roles that default privileges would give a new view to.
	presumed []string
	// initial is set if nothing was ever granted or revoked on the whole.
	initial bool
}

type grant struct {
	// column is empty for a grant on the whole.
	grantee, privileges, column string
	grantable                   bool
}

const (
	granteeSQL = `CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE g.grantee::regrole::text END`
	ownersSQL  = `SELECT c.oid, coalesce(nullif(c.relowner, me.oid)::regrole::text, ''), c.relacl IS NULL,
			ARRAY(SELECT DISTINCT ` + granteeSQL + ` FROM pg_default_acl d, aclexplode(d.defaclacl) g
				WHERE d.defaclrole = me.oid AND d.defaclobjtype = 'r' AND d.defaclnamespace IN (0, c.relnamespace) ORDER BY 1)
		FROM cairn.objects o JOIN pg_class c ON c.oid = o.oid JOIN pg_roles me ON me.rolname = current_user
		WHERE o.schema_name = $1 AND c.relkind <> 'r'`
	grantsSQL = `SELECT o.oid, ` + granteeSQL + `, string_agg(DISTINCT g.privilege_type, ', '), held.field, g.is_grantable
		FROM cairn.objects o JOIN (
			SELECT oid, '' AS field, coalesce(relacl, acldefault('r', relowner)) AS acl FROM pg_class WHERE relkind IN ('v', 'm')
			UNION ALL SELECT attrelid, attname::text, attacl FROM pg_attribute WHERE attacl IS NOT NULL
		) held ON held.oid = o.oid, aclexplode(held.acl) g
		WHERE o.schema_name = $1 GROUP BY 1, 2, 4, 5 ORDER BY 1, 4, 2, 5`
)

// keepAccess gives next, which is made anew, the owner and the grants of old.
func (p *planner) keepAccess(old, next *object) {
	name, untouched := catalog.QuoteName(next.name), old.initial && len(old.presumed) == 0
	if old.owner != "" {
		p.add(granting, "ALTER %s OWNER TO %s", next.title(), old.owner)
	}
	if !untouched {
		holders := append(slices.Clone(old.presumed), cmp.Or(old.owner, "CURRENT_USER"))
		p.add(granting, "REVOKE ALL ON %s FROM %s", name, strings.Join(holders, ", "))
	}
	for _, g := range old.grants {
		if g.column == "" && !untouched || next.column(g.column) != nil {
			p.add(granting, "%s", g.on(name))
		}
	}
}

func (g grant) on(view string) string {
	privileges, option := g.privileges, ""
	if g.column != "" {
		column := " (" + catalog.QuoteName(g.column) + ")"
		privileges = strings.ReplaceAll(privileges, ",", column+",") + column
	}
	if g.grantable {
		option = " WITH GRANT OPTION"
	}
	return "GRANT " + privileges + " ON " + view + " TO " + g.grantee + option
}
