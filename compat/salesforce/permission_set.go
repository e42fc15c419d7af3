package salesforce

import (
	"errors"
	"fmt"
	"maps"
	"strings"
)

// permissionSet is what a permission set allows on big objects.
type permissionSet struct {
	name, file, comment string
	// entries are by the folded form of Object or Object.Field.
	entries map[string]permission
}

// permission is what is allowed on an object, or on one field of it.
type permission struct {
	object, field string
	rights        rights
}

type rights uint8

const (
	mayRead rights = 1 << iota
	mayCreate
	mayEdit
	mayDelete
	mayReadAllFields
)

func (f flag) gives(r rights) rights {
	if f.set {
		return r
	}
	return 0
}

type permissionSetXML struct {
	described
	Objects []struct {
		Object        text `xml:"object"`
		Read          flag `xml:"allowRead"`
		Create        flag `xml:"allowCreate"`
		Edit          flag `xml:"allowEdit"`
		Delete        flag `xml:"allowDelete"`
		ViewAll       flag `xml:"viewAllRecords"`
		ModifyAll     flag `xml:"modifyAllRecords"`
		ViewAllFields flag `xml:"viewAllFields"`
	} `xml:"objectPermissions"`
	Fields []struct {
		Field    text `xml:"field"`
		Readable flag `xml:"readable"`
		Editable flag `xml:"editable"`
	} `xml:"fieldPermissions"`
}

func (p *Project) readPermissionSet(file metadataFile, content []byte) error {
	var x permissionSetXML
	if err := decode(content, "PermissionSet", &x); err != nil {
		return err
	}
	set := &permissionSet{name: file.name, file: file.shown, comment: x.comment(), entries: map[string]permission{}}
	for _, o := range x.Objects {
		if o.Object == "" {
			return errors.New("an <objectPermissions> has no <object>")
		}
		p.check(set.file, set.add(permission{object: string(o.Object), rights: o.Read.gives(mayRead) |
			o.Create.gives(mayCreate) | o.Edit.gives(mayEdit) | o.Delete.gives(mayDelete) | o.ViewAll.gives(mayRead) |
			o.ModifyAll.gives(mayRead|mayEdit|mayDelete) | o.ViewAllFields.gives(mayReadAllFields)}))
	}
	for _, f := range x.Fields {
		object, field, _ := strings.Cut(string(f.Field), ".")
		if field == "" {
			return fmt.Errorf("<field> is %.80q, and must be Object.Field", f.Field)
		}
		p.check(set.file, set.add(permission{object, field, f.Readable.gives(mayRead) | f.Editable.gives(mayEdit)}))
	}
	if first := p.permissionSets[fold(set.name)]; first == nil {
		p.permissionSets[fold(set.name)] = set
	} else if !maps.EqualFunc(first.entries, set.entries, func(a, b permission) bool { return a.rights == b.rights }) {
		return fmt.Errorf("permission set %s is defined otherwise in %s", set.name, first.file)
	}
	return nil
}

func (p permission) String() string {
	if p.field == "" {
		return p.object
	}
	return p.object + "." + p.field
}

func (s *permissionSet) add(entry permission) error {
	if !isBigObject(entry.object) {
		return nil
	}
	key := fold(entry.String())
	if first, again := s.entries[key]; again && first.rights != entry.rights {
		return fmt.Errorf("%.130q is listed twice, with different permissions", entry)
	}
	s.entries[key] = entry
	return nil
}

// rightsOn returns what the set allows on a field, or on the object if field is empty.
func (s *permissionSet) rightsOn(object, field string) rights {
	return s.entries[fold(permission{object: object, field: field}.String())].rights
}
