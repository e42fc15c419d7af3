package salesforce

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// roleMark starts the comment of a role that stands for a permission set. Only such a role is ever pruned.
const roleMark = "Permission set"

func (p *planner) bringRole(set *permissionSet) {
	p.subject = "role " + set.name
	old := cmp.Or(p.roles[set.name], &role{})
	switch {
	case old.isUser:
		p.fault(set.file, "role %s exists, and is a user or an administrator rather than a permission set; rename one of the two", set.name)
		return
	case old.name == "":
		p.add(set.file, "create", "CREATE ROLE "+quoted(set.name)+" NOLOGIN")
	}
	comment := strings.TrimSuffix(roleMark+": "+set.comment, ": ")
	p.comment(set.file, unless(old.name == "", "set the comment"), "ROLE "+quoted(set.name), old.comment, comment)
	p.warnOfIdleEntries(set)
	usesSchema := p.openSchema || old.usesSchema
	for _, o := range inOrder(p.outcome) {
		wanted := set.grantsOn(o)
		if len(wanted) > 0 && !usesSchema {
			p.add(set.file, "grant USAGE on schema "+p.schema, "GRANT USAGE ON SCHEMA "+quoted(p.schema)+" TO "+quoted(set.name))
			usesSchema = true
		}
		p.bringGrants(set.file, set.name, o, old.grants[fold(o.name)], wanted)
	}
}

// warnOfIdleEntries names what a set allows to no effect. It is no fault, because a set may
// cover several packages, of which only some are imported.
func (p *planner) warnOfIdleEntries(set *permissionSet) {
	warned := map[string]bool{}
	for _, entry := range inOrder(set.entries) {
		switch o := p.outcome[fold(entry.object)]; {
		case entry.rights == 0 || warned[fold(entry.object)]:
		case o == nil:
			warned[fold(entry.object)] = true
			p.warn(set.file, "there is no big object %.80q, so nothing is granted on it", entry.object)
		case set.rightsOn(o.name, "") == 0:
			warned[fold(entry.object)] = true
			p.warn(set.file, "fields of %s are listed but no <objectPermissions> opens the object, so nothing is granted on it", o.name)
		case entry.field != "" && o.field(entry.field) == nil:
			p.warn(set.file, "%s has no field %.80q, so nothing is granted on it", o.name, entry.field)
		}
	}
}

// grantsOn translates a set. Salesforce does not let it list required fields, which are open
// to whoever may use the object.
func (s *permissionSet) grantsOn(o *object) (grants []grant) {
	onObject := s.rightsOn(o.name, "")
	if onObject == 0 {
		return nil
	}
	give := func(allowed bool, needed rights, g grant) {
		if allowed && onObject&needed != 0 {
			grants = append(grants, g)
		}
	}
	for _, f := range o.fields {
		onField := s.rightsOn(o.name, f.name)
		editable := f.required || onField&mayEdit != 0
		give(f.required || onField&mayRead != 0 || onObject&mayReadAllFields != 0, mayRead, grant{"SELECT", f.name})
		give(editable, mayCreate, grant{"INSERT", f.name})
		give(editable && !o.index.has(f.name), mayEdit, grant{"UPDATE", f.name})
	}
	give(true, mayDelete, grant{"DELETE", ""})
	return grants
}

// bringGrants takes away as well as gives, with or without pruning: a permission that
// has left its set must not linger.
func (p *planner) bringGrants(file, grantee string, o *object, held, wanted []grant) {
	// The grants on a field follow its spelling, and go with it.
	var current []grant
	for _, g := range held {
		if f := o.field(g.field); f != nil {
			current = append(current, grant{g.privilege, f.name})
		} else if g.field == "" {
			current = append(current, g)
		}
	}
	excess := without(current, wanted)
	p.changeGrants(file, "REVOKE %s ON %s FROM %s", "revoke", grantee, o, excess)
	// Revoking a privilege on the object revokes it on each field too.
	current = slices.DeleteFunc(current, func(g grant) bool { return slices.Contains(excess, grant{g.privilege, ""}) })
	p.changeGrants(file, "GRANT %s ON %s TO %s", "grant", grantee, o, without(wanted, current))
}

func without(grants, others []grant) []grant {
	return slices.DeleteFunc(slices.Clone(grants), func(g grant) bool { return slices.Contains(others, g) })
}

// maxFieldsShown is how many fields a summary names before it counts them instead.
const maxFieldsShown = 3

func (p *planner) changeGrants(file, statement, verb, grantee string, o *object, grants []grant) {
	var privileges, clauses, summaries []string
	fields := map[string][]string{}
	for _, g := range grants {
		if fields[g.privilege] == nil {
			privileges = append(privileges, g.privilege)
		}
		fields[g.privilege] = append(fields[g.privilege], g.field)
	}
	for _, privilege := range privileges {
		clause, summary := privilege, privilege
		if names := fields[privilege]; !slices.Contains(names, "") {
			clause += " (" + quotedList(names) + ")"
			if len(names) > maxFieldsShown {
				names = []string{fmt.Sprintf("%d of %d fields", len(names), len(o.fields))}
			}
			summary += " (" + strings.Join(names, ", ") + ")"
		}
		clauses, summaries = append(clauses, clause), append(summaries, summary)
	}
	if len(clauses) > 0 {
		p.add(file, fmt.Sprintf("%s %s on %s", verb, strings.Join(summaries, ", "), o.name),
			fmt.Sprintf(statement, strings.Join(clauses, ", "), quoted(o.name), quoted(grantee)))
	}
}

// retireRoles deals with the permission sets that have left the project. Roles belong to the
// whole server, so one that holds nothing here is taken for another project's.
func (p *planner) retireRoles() {
	for _, r := range inOrder(p.roles) {
		set := p.project.permissionSets[fold(r.name)]
		isOurs := strings.HasPrefix(r.comment, roleMark) && !r.isUser && len(r.grants) > 0
		if p.subject = "role " + r.name; !isOurs || set != nil && set.name == r.name || !p.mayDrop(p.subject) {
			continue
		}
		for _, o := range inOrder(p.outcome) {
			p.bringGrants("", r.name, o, r.grants[fold(o.name)], nil)
		}
		if r.usesSchema {
			p.add("", "revoke USAGE on schema "+p.schema, "REVOKE USAGE ON SCHEMA "+quoted(p.schema)+" FROM "+quoted(r.name))
		}
		p.steps = append(p.steps, Step{Subject: p.subject, Summary: "drop", SQL: "DROP ROLE " + quoted(r.name), ifUnused: true})
	}
}
