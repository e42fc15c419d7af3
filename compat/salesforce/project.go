// Package salesforce reads the big objects and permission sets of a Salesforce project,
// and brings a database to them. It is a client, and needs nothing but SQL.
//
// [Read] turns files into a [Project], and [Import] compares that with the catalog and
// runs the statements that make up the difference.
package salesforce

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/catalog"
)

// The server would cut a longer name short, and refuses more fields.
const (
	maxNameBytes = 63
	maxFields    = 1600
)

// Project is what some metadata files define.
type Project struct {
	// Both are by folded name.
	objects        map[string]*object
	permissionSets map[string]*permissionSet
	// excerpt is set if the files are a part of a project, whose silence about other
	// objects and permission sets means nothing.
	excerpt bool
	// objectsOnly is set for the folder "objects", which is silent about permission sets in any project.
	objectsOnly bool
	findings
}

// object is a big object, as the files want it or as the database has it.
type object struct {
	name, file, comment string
	// status is empty if the files do not say.
	status catalog.Status
	// whole is unset if the files only add parts to an object that is defined elsewhere.
	whole  bool
	fields []field
	index  index
}

type field struct {
	name, file, comment string
	// dataType is spelled as the server spells it, and defaultValue is SQL.
	dataType, defaultValue string
	required               bool
	// parent is what a lookup refers to. In the database, foreignKey is its constraint.
	parent, foreignKey string
}

// index is an object's key. It has no fields if there is none.
type index struct {
	name, file, comment string
	fields              []indexField
}

type indexField struct {
	name       string
	descending bool
}

// fold gives the form that all spellings of a name share: Salesforce ignores letter case.
func fold(name string) string { return strings.ToLower(name) }

func isBigObject(name string) bool { return catalog.Suffix(name) == catalog.BigObjectSuffix }

func inOrder[V any](byName map[string]V) (values []V) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, byName[name])
	}
	return values
}

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("<fullName> is missing")
	case len(name) > maxNameBytes:
		return fmt.Errorf("the name %.80q is longer than %d bytes", name, maxNameBytes)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return fmt.Errorf("the name %+q has a character that cannot be seen", name)
	}
	return nil
}

func (o *object) field(name string) *field {
	if i := slices.IndexFunc(o.fields, func(f field) bool { return strings.EqualFold(f.name, name) }); i >= 0 {
		return &o.fields[i]
	}
	return nil
}

func (x index) exists() bool { return len(x.fields) > 0 }

func (x index) has(name string) bool {
	return slices.ContainsFunc(x.fields, func(f indexField) bool { return strings.EqualFold(f.name, name) })
}

func (x index) sameKey(other index) bool {
	return slices.EqualFunc(x.fields, other.fields, func(a, b indexField) bool {
		return strings.EqualFold(a.name, b.name) && a.descending == b.descending
	})
}

func (x index) String() string { return "(" + x.list(func(name string) string { return name }) + ")" }

func (x index) list(spell func(string) string) string {
	items := make([]string, len(x.fields))
	for i, f := range x.fields {
		if items[i] = spell(f.name); f.descending {
			items[i] += " DESC"
		}
	}
	return strings.Join(items, ", ")
}

// A project may spread an object over several folders, or have it in both formats. So
// whatever is defined again is accepted if it agrees.

func (p *Project) objectNamed(name, file string) *object {
	if p.objects[fold(name)] == nil {
		p.objects[fold(name)] = &object{name: name, file: file}
	}
	return p.objects[fold(name)]
}

func (o *object) define(head object) error {
	if !o.whole {
		o.name, o.file, o.whole = head.name, head.file, true
	}
	o.status, o.comment = cmp.Or(o.status, head.status), cmp.Or(o.comment, head.comment)
	if cmp.Or(head.status, o.status) != o.status || cmp.Or(head.comment, o.comment) != o.comment {
		return fmt.Errorf("%s has another status, label or description in %s", o.name, o.file)
	}
	return nil
}

func (o *object) addField(f field) error {
	if first := o.field(f.name); first != nil {
		if f.name, f.file = first.name, first.file; f != *first {
			return fmt.Errorf("field %s is defined otherwise in %s", f.name, first.file)
		}
		return nil
	}
	if len(o.fields) == maxFields {
		return fmt.Errorf("%s has more than %d fields", o.name, maxFields)
	}
	o.fields = append(o.fields, f)
	return nil
}

func (o *object) addIndex(x index) error {
	if !o.index.exists() {
		o.index = x
	}
	if !strings.EqualFold(x.name, o.index.name) || !x.sameKey(o.index) {
		return fmt.Errorf("a big object has one index, and %s already has %s %s from %s", o.name, o.index.name, o.index, o.index.file)
	}
	return nil
}

// findings collects what is wrong with definitions, so that one run names all of it.
type findings struct {
	faults, warnings []string
}

// maxFaults is how many faults are worth reading.
const maxFaults = 50

func (f *findings) fault(file, format string, args ...any) {
	if len(f.faults) < maxFaults {
		f.faults = append(f.faults, file+": "+fmt.Sprintf(format, args...))
	}
}

// check records err, if there is one, and reports whether all was well.
func (f *findings) check(file string, err error) bool {
	if err != nil {
		f.fault(file, "%v", err)
	}
	return err == nil
}

func (f *findings) warn(file, format string, args ...any) {
	f.warnings = append(f.warnings, file+": "+fmt.Sprintf(format, args...))
}

func (f *findings) err() error {
	if len(f.faults) == 0 {
		return nil
	}
	return errors.New("nothing was imported:\n" + strings.Join(f.faults, "\n"))
}
