package salesforce

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"cairn/catalog"
)

// planner compares a database with a project. It runs nothing itself, so a dry run rewrites no table.
type planner struct {
	*database
	project *Project
	prune   bool
	// outcome has the big objects as the steps will leave them, by folded name.
	outcome map[string]*object
	// subject is that of the steps that are being added.
	subject string
	steps   []Step
	// losses has queries that find out whether a change would lose data.
	losses []Step
	kept   []string
	findings
}

func plan(target *database, project *Project, prune bool) *planner {
	p := &planner{database: target, project: project, prune: prune, outcome: maps.Clone(target.objects)}
	if !p.schemaExists {
		p.subject = "schema " + p.schema
		p.add("", "create", "CREATE SCHEMA "+quoted(p.schema))
	}
	// A folder of permission sets alone must not stand for dropping every object.
	judgesAll := !project.excerpt && len(project.objects) > 0
	for _, old := range inOrder(p.objects) {
		if p.subject = "big object " + old.name; judgesAll && project.objects[fold(old.name)] == nil && p.mayDrop(p.subject) {
			p.add("", "drop, with its rows", "DROP TABLE "+quoted(old.name))
			delete(p.outcome, fold(old.name))
			delete(p.relations, fold(old.index.name))
		}
	}
	for _, o := range inOrder(project.objects) {
		p.bringObject(o)
	}
	for _, set := range inOrder(project.permissionSets) {
		p.bringRole(set)
	}
	if judgesAll && !project.objectsOnly {
		p.retireRoles()
	}
	return p
}

func (p *planner) add(file, summary, sql string) {
	p.steps = append(p.steps, Step{Subject: p.subject, Summary: summary, SQL: sql, file: file})
}

// mayDrop reports whether something that the project lacks is to go, and notes it if it is not.
func (p *planner) mayDrop(what string) bool {
	if !p.prune {
		p.kept = append(p.kept, what)
	}
	return p.prune
}

// comment leaves a comment that the files have nothing to put in place of, unless it prunes.
func (p *planner) comment(file, summary, target, old, next string) {
	if old != next && (next != "" || p.prune) {
		p.add(file, summary, fmt.Sprintf("COMMENT ON %s IS %s", target, catalog.QuoteText(next)))
	}
}

// unless gives the summary of a step that is not worth a line when its subject is new.
func unless(isNew bool, summary string) string {
	if isNew {
		return ""
	}
	return summary
}

// Whatever comes from a file reaches SQL through quoted or catalog.QuoteText.

func quoted(name ...string) string { return pgx.Identifier(name).Sanitize() }

func quotedList(names []string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = quoted(name)
	}
	return strings.Join(items, ", ")
}

// qualified keeps a user's type called "email" from standing in for the built-in one.
func qualified(dataType string) string {
	if slices.Contains(inOrder(domains), dataType) {
		return catalog.SystemSchema + "." + dataType
	}
	return dataType
}

func unqualified(dataType string) string {
	return strings.TrimPrefix(dataType, catalog.SystemSchema+".")
}

// Count spells a number of things, such as "1 field" or "2 fields".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
