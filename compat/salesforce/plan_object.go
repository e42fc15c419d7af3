package salesforce

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cairn/catalog"
)

// objectPlan makes the steps from one big object to another.
type objectPlan struct {
	*planner
	// old has no name if the object is new.
	old, next *object
}

func (p *planner) bringObject(defined *object) {
	next := *defined
	next.fields, next.index.fields = slices.Clone(next.fields), slices.Clone(next.index.fields)
	o := objectPlan{p, cmp.Or(p.objects[fold(next.name)], &object{}), &next}
	p.subject = "big object " + next.name
	if o.isNew() && !next.whole {
		p.fault(next.file, "this is a part of %s, which is not in the database and has no %[1]s.object-meta.xml", next.name)
		return
	}
	unwanted := o.keepFields()
	o.settleIndex()
	o.settleStatus()
	o.settleParents()
	if o.isNew() {
		o.create()
	} else {
		o.alter(unwanted)
	}
	o.describe()
	p.outcome[fold(next.name)] = o.next
}

func (o objectPlan) isNew() bool { return o.old.name == "" }

func (o objectPlan) wasDeployed() bool { return o.old.status == catalog.Deployed }

// keepFields adds the fields that only the database has to next, or returns them if they are to go.
func (o objectPlan) keepFields() (unwanted []field) {
	if !o.next.whole {
		o.next.name, o.next.comment = o.old.name, o.old.comment
	}
	for _, f := range o.old.fields {
		switch {
		case o.next.field(f.name) != nil:
		case o.next.whole && o.mayDrop("field "+o.next.name+"."+f.name):
			unwanted = append(unwanted, f)
		default:
			o.next.fields = append(o.next.fields, f)
		}
	}
	return unwanted
}

func (o objectPlan) settleIndex() {
	key := &o.next.index
	switch {
	case key.exists():
	case o.old.index.exists():
		*key = index{o.old.index.name, o.next.file, o.old.index.comment, slices.Clone(o.old.index.fields)}
		if o.next.whole {
			o.warn(o.next.file, "%s has no index here, and keeps the one that it has, %s", o.next.name, key)
		}
	default:
		o.warn(o.next.file, "%s has no index, so it is in development and takes no rows until it has one", o.next.name)
		return
	}
	for i, entry := range key.fields {
		if f := o.next.field(entry.name); f == nil {
			o.fault(key.file, "the index has field %.80q, which %s does not define", entry.name, o.next.name)
		} else {
			key.fields[i].name, f.required = f.name, true
		}
	}
	if o.wasDeployed() && !key.sameKey(o.old.index) {
		o.fault(key.file, "cannot change the index of %s from %s to %s, because it is deployed; define a new big object and copy the rows",
			o.next.name, o.old.index, key)
	}
	key.name = o.nameForIndex()
}

var madeUpName = regexp.MustCompile(`_pkey\d*$`)

// nameForIndex deals with index names being the object's own in Salesforce, and the whole
// schema's here. A name that had to be made up stays, so that the next run has nothing to do.
func (o objectPlan) nameForIndex() string {
	isFree := func(name string) bool {
		return name != "" && !o.relations[fold(name)] && o.project.objects[fold(name)] == nil
	}
	name := o.next.index.name
	if old := o.old.index.name; old != "" && (!isFree(name) || madeUpName.MatchString(old)) {
		return old
	}
	for n := 0; !isFree(name); n++ {
		suffix := "_pkey"
		if n > 0 {
			suffix += fmt.Sprint(n)
		}
		name = strings.ToValidUTF8(o.next.name[:min(len(o.next.name), maxNameBytes-len(suffix))], "") + suffix
	}
	o.relations[fold(name)] = true
	return name
}

func (o objectPlan) settleStatus() {
	switch {
	case !o.next.index.exists():
		o.next.status = catalog.InDevelopment
	case o.wasDeployed() && o.next.status == catalog.InDevelopment:
		o.warn(o.next.file, "%s is InDevelopment here but stays deployed, because deploying is one-way", o.next.name)
		o.next.status = catalog.Deployed
	default:
		o.next.status = cmp.Or(o.next.status, o.old.status, catalog.Deployed)
	}
}

// settleParents replaces each lookup's target with the table that stands for it, if any does.
func (o objectPlan) settleParents() {
	for i := range o.next.fields {
		f := &o.next.fields[i]
		was := cmp.Or(o.old.field(f.name), &field{})
		if *f == *was || f.dataType != lookupType && was.parent == "" {
			continue
		}
		table, found := o.parent(f.parent)
		switch {
		case table.keyedByID:
			f.parent = table.name
			continue
		case was.parent != "" && was.dataType == f.dataType && !o.mayDrop(fmt.Sprintf("the reference of %s.%s to %s", o.next.name, f.name, was.parent)):
			f.parent = was.parent
			continue
		case f.dataType != lookupType:
		case f.parent == "":
			o.warn(f.file, "lookup %s has no <referenceTo>, and so no REFERENCES", f.name)
		case found:
			o.warn(f.file, "lookup %s has no REFERENCES, because %s is not an ordinary table with a record id as its primary key", f.name, table.name)
		default:
			o.warn(f.file, "lookup %s has no REFERENCES, because there is no table %.80q; create it and import again to add that", f.name, f.parent)
		}
		f.parent = ""
	}
}

func (f field) declaration() string {
	sql := quoted(f.name) + " " + qualified(f.dataType)
	if f.defaultValue != "" {
		sql += " DEFAULT " + f.defaultValue
	}
	if f.required {
		sql += " NOT NULL"
	}
	return sql
}

func (x index) option() string {
	return "key = " + catalog.QuoteText(x.list(func(name string) string { return quoted(name) }))
}

func (x index) constraint() string {
	names := make([]string, len(x.fields))
	for i, f := range x.fields {
		names[i] = f.name
	}
	return fmt.Sprintf("CONSTRAINT %s PRIMARY KEY (%s)", quoted(x.name), quotedList(names))
}

func (o objectPlan) create() {
	var elements []string
	for _, f := range o.next.fields {
		elements = append(elements, "\n    "+f.declaration())
	}
	options, key := "status = "+catalog.QuoteText(string(o.next.status)), "no index"
	if o.next.index.exists() {
		elements = append(elements, "\n    "+o.next.index.constraint())
		options, key = o.next.index.option()+", "+options, "the index "+o.next.index.String()
	}
	status := strings.ReplaceAll(string(o.next.status), "_", " ")
	o.add(o.next.file, fmt.Sprintf("create with %s and %s, %s", Count(len(o.next.fields), "field"), key, status),
		fmt.Sprintf("CREATE TABLE %s (%s\n) WITH (%s)", quoted(o.next.name), strings.Join(elements, ","), options))
	o.addReferences()
}

func (o objectPlan) alterTable(file, summary, action string) {
	o.add(file, summary, "ALTER TABLE "+quoted(o.next.name)+" "+action)
}

// alter changes the key while both the old and the new fields exist, and deploys last.
func (o objectPlan) alter(unwanted []field) {
	if o.old.name != o.next.name {
		o.alterTable(o.next.file, "respell from "+o.old.name, "RENAME TO "+quoted(o.next.name))
	}
	for _, f := range o.next.fields {
		if was := o.old.field(f.name); was == nil {
			o.alterTable(f.file, fmt.Sprintf("add field %s, %s", f.name, f.dataType), "ADD "+f.declaration())
		} else {
			o.alterField(*was, f)
		}
	}
	o.alterIndex()
	for _, f := range o.next.fields {
		if was := o.old.field(f.name); was != nil && was.required && !f.required {
			o.alterTable(f.file, fmt.Sprintf("make field %s optional", f.name), "ALTER "+quoted(f.name)+" DROP NOT NULL")
		}
	}
	for _, f := range unwanted {
		if o.wasDeployed() && o.rules != catalog.LevelOff {
			o.fault(o.next.file, "cannot drop field %s of %s, which is deployed, while cairn.rules is %s; set PGOPTIONS='-c cairn.rules=off' to drop it anyway",
				f.name, o.next.name, o.rules)
		}
		o.alterTable(o.next.file, fmt.Sprintf("drop field %s, with its values", f.name), "DROP "+quoted(f.name))
	}
	o.addReferences()
	if o.next.status != o.old.status {
		o.alterTable(o.next.file, "deploy", "SET (status = "+catalog.QuoteText(string(o.next.status))+")")
	}
}

func (o objectPlan) alterField(was, f field) {
	alter := "ALTER " + quoted(f.name)
	if was.name != f.name {
		o.alterTable(f.file, fmt.Sprintf("respell field %s as %s", was.name, f.name), "RENAME "+quoted(was.name)+" TO "+quoted(f.name))
	}
	if was.parent != "" && was.parent != f.parent {
		o.alterTable(f.file, fmt.Sprintf("stop referring %s to %s", f.name, was.parent), "DROP CONSTRAINT "+quoted(was.foreignKey))
	}
	retyped := was.dataType != f.dataType
	if was.defaultValue != "" && (retyped && f.defaultValue != "" ||
		f.defaultValue == "" && o.mayDrop(fmt.Sprintf("the default of %s.%s", o.next.name, f.name))) {
		o.alterTable(f.file, "drop the default of field "+f.name, alter+" DROP DEFAULT")
		was.defaultValue = ""
	}
	if retyped {
		o.retype(was, f)
	}
	if f.defaultValue != "" && f.defaultValue != was.defaultValue {
		o.alterTable(f.file, "set the default of field "+f.name, alter+" SET DEFAULT "+f.defaultValue)
	}
	if f.required && !was.required {
		o.alterTable(f.file, fmt.Sprintf("make field %s required", f.name), alter+" SET NOT NULL")
	}
}

// retype leaves it to the server to refuse values that do not fit. So it never casts
// to a length, which would cut text short, and looks first for numbers that would be rounded.
func (o objectPlan) retype(was, f field) {
	summary := fmt.Sprintf("change field %s from %s to %s", f.name, was.dataType, f.dataType)
	if o.wasDeployed() && o.old.index.has(f.name) {
		o.fault(f.file, "cannot %s, because it is in the index of %s, which is deployed", summary, o.next.name)
		return
	}
	action, base := "ALTER "+quoted(f.name)+" TYPE "+qualified(f.dataType), baseType(f.dataType)
	if base != baseType(was.dataType) && (base == numberType || base == dateTimeType) {
		action += " USING " + quoted(f.name) + "::text::" + base
	}
	o.alterTable(f.file, summary, action)
	if from, fixed := scaleOf(was.dataType); base == numberType && !o.prune {
		if to, _ := scaleOf(f.dataType); !fixed || to < from {
			query := fmt.Sprintf("SELECT count(*) > 0 FROM %s WHERE min_scale(%s::text::numeric) > %d ALLOW FILTERING", quoted(o.old.name), quoted(was.name), to)
			o.losses = append(o.losses, Step{Subject: o.subject, Summary: summary, SQL: query, file: f.file})
		}
	}
}

func scaleOf(dataType string) (scale int, fixed bool) {
	_, err := fmt.Sscanf(dataType, numberType+"(%d,%d)", new(int), &scale)
	return scale, err == nil
}

func (o objectPlan) alterIndex() {
	old, next := o.old.index, o.next.index
	if !next.sameKey(old) {
		o.alterTable(next.file, "set the index to "+next.String(), "SET ("+next.option()+")")
	}
	switch summary := "name the index " + next.name; old.name {
	case next.name:
	case "":
		o.alterTable(next.file, summary, "ADD "+next.constraint())
	default:
		o.alterTable(next.file, summary, "RENAME CONSTRAINT "+quoted(old.name)+" TO "+quoted(next.name))
	}
}

func (o objectPlan) addReferences() {
	for _, f := range o.next.fields {
		if f.parent != "" && f.parent != cmp.Or(o.old.field(f.name), &field{}).parent {
			o.alterTable(f.file, fmt.Sprintf("refer %s to %s", f.name, f.parent),
				fmt.Sprintf("ADD FOREIGN KEY (%s) REFERENCES %s", quoted(f.name), quoted(f.parent)))
		}
	}
}

func (o objectPlan) describe() {
	const summary = "set the comment"
	o.comment(o.next.file, unless(o.isNew(), summary), "TABLE "+quoted(o.next.name), o.old.comment, o.next.comment)
	for _, f := range o.next.fields {
		was := cmp.Or(o.old.field(f.name), &field{})
		o.comment(f.file, unless(was.name == "", summary+" of field "+f.name), "COLUMN "+quoted(o.next.name, f.name), was.comment, f.comment)
	}
	old, next := o.old.index, o.next.index
	o.comment(next.file, unless(old.name == "", summary+" of the index"), "INDEX "+quoted(next.name), old.comment, next.comment)
}
