package salesforce

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"cairn/catalog"
)

type objectXML struct {
	described
	Status  text       `xml:"deploymentStatus"`
	Fields  []fieldXML `xml:"fields"`
	Indexes []indexXML `xml:"indexes"`
}

type fieldXML struct {
	described
	Name        text `xml:"fullName"`
	Type        text `xml:"type"`
	Length      text `xml:"length"`
	Precision   text `xml:"precision"`
	Scale       text `xml:"scale"`
	ReferenceTo text `xml:"referenceTo"`
	Default     text `xml:"defaultValue"`
	Formula     text `xml:"formula"`
	Required    flag `xml:"required"`
	Unique      flag `xml:"unique"`
}

type indexXML struct {
	described
	Name   text `xml:"fullName"`
	Fields []struct {
		Name      text `xml:"name"`
		Direction text `xml:"sortDirection"`
	} `xml:"fields"`
}

// readFile adds what a file says about owner. The name of a file stands in for a missing <fullName>.
func (p *Project) readFile(file metadataFile, owner string, content []byte) error {
	switch file.kind {
	case permissionSetFile:
		return p.readPermissionSet(file, content)
	case fieldFile:
		var x fieldXML
		if err := decode(content, "CustomField", &x); err != nil {
			return err
		}
		x.Name = cmp.Or(x.Name, text(file.name))
		return p.readField(p.objectNamed(owner, file.shown), x, file.shown)
	case indexFile:
		var x indexXML
		if err := decode(content, "Index", &x); err != nil {
			return err
		}
		x.Name = cmp.Or(x.Name, text(file.name))
		return p.objectNamed(owner, file.shown).readIndex(x, file.shown)
	default:
		return p.readObject(file, content)
	}
}

var statuses = map[string]catalog.Status{"": "", "deployed": catalog.Deployed, "indevelopment": catalog.InDevelopment}

func (p *Project) readObject(file metadataFile, content []byte) error {
	var x objectXML
	if err := decode(content, "CustomObject", &x); err != nil {
		return err
	}
	o := p.objectNamed(file.name, file.shown)
	for _, f := range x.Fields {
		p.check(file.shown, p.readField(o, f, file.shown))
	}
	for _, index := range x.Indexes {
		p.check(file.shown, o.readIndex(index, file.shown))
	}
	status, known := statuses[fold(string(x.Status))]
	if !known {
		return fmt.Errorf("<deploymentStatus> is %.40q, and must be Deployed or InDevelopment", x.Status)
	}
	return o.define(object{name: file.name, file: file.shown, comment: x.comment(), status: status})
}

// memberName takes a <fullName>, which some tools write as Object.Member.
func (o *object) memberName(full text) string {
	if owner, member, found := strings.Cut(string(full), "."); found && strings.EqualFold(owner, o.name) {
		return member
	}
	return string(full)
}

func (p *Project) readField(o *object, x fieldXML, file string) (err error) {
	f := field{name: o.memberName(x.Name), file: file, comment: x.comment(), required: x.Required.set}
	if err := checkName(f.name); err != nil {
		return fmt.Errorf("a field: %w", err)
	}
	// Retrieved projects mention Salesforce's own fields, such as CreatedDate, without defining them.
	if x.Type == "" && catalog.Suffix(f.name) == "" {
		return nil
	}
	if f.dataType, err = x.dataType(); err == nil {
		f.defaultValue, err = x.defaultValue(f.dataType)
	}
	if err != nil {
		return fmt.Errorf("field %s: %w", f.name, err)
	}
	if f.dataType == lookupType {
		f.parent = string(x.ReferenceTo)
	}
	if x.Unique.set {
		p.warn(file, "field %s is marked unique, but only the index of a big object is; its values may repeat", f.name)
	}
	return o.addField(f)
}

const (
	textType     = "character varying"
	numberType   = "numeric"
	dateTimeType = "timestamp with time zone"
	lookupType   = "lookup"
)

// domains has the field types that are built in as domains over varchar.
var domains = map[string]string{"lookup": lookupType, "email": "email", "phone": "phone", "url": "url", "longtextarea": "long_text"}

// The server's limits, which are wider than Salesforce's.
const (
	maxLength    = 10 << 20
	maxPrecision = 1000
)

func (x fieldXML) dataType() (string, error) {
	switch domain := domains[fold(string(x.Type))]; {
	case x.Formula != "":
		return "", errors.New("a big object cannot have a <formula> field; put the formula in a view")
	case domain != "":
		return domain, nil
	case x.Type.is("DateTime"):
		return dateTimeType, nil
	case x.Type.is("Text"):
		length, err := x.Length.number("length", 1, maxLength)
		return fmt.Sprintf("%s(%d)", textType, length), err
	case x.Type.is("Number"):
		precision, err := x.Precision.number("precision", 1, maxPrecision)
		scale, scaleErr := cmp.Or(x.Scale, "0").number("scale", 0, precision)
		return fmt.Sprintf("%s(%d,%d)", numberType, precision, scale), cmp.Or(err, scaleErr)
	case x.Type == "":
		return "", errors.New("<type> is missing")
	default:
		return "", fmt.Errorf("<type> is %.40q, and a big object takes Text, LongTextArea, Number, DateTime, Lookup, Email, Phone and Url", x.Type)
	}
}

// baseType drops a type's length, or its precision and scale.
func baseType(dataType string) string {
	base, _, _ := strings.Cut(dataType, "(")
	return base
}

var (
	numberFormula = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	textFormula   = regexp.MustCompile(`^("[^"\\]*"|'[^'\\]*')$`)
)

// defaultValue translates the formulas that need no evaluation.
func (x fieldXML) defaultValue(dataType string) (string, error) {
	switch formula, base := string(x.Default), baseType(dataType); {
	case formula == "":
		return "", nil
	case base == dateTimeType && x.Default.is("NOW()"):
		return "now()", nil
	case base == numberType && numberFormula.MatchString(formula):
		return catalog.QuoteText(formula), nil
	case base != dateTimeType && base != numberType && textFormula.MatchString(formula):
		return catalog.QuoteText(formula[1 : len(formula)-1]), nil
	default:
		return "", fmt.Errorf("<defaultValue> is the formula %.40q, and must be a number, a quoted text or NOW(), to suit the type", formula)
	}
}

// maxIndexFields is the server's limit. Salesforce's is enforced by the rules.
const maxIndexFields = 32

func (o *object) readIndex(x indexXML, file string) error {
	key := index{name: o.memberName(x.Name), file: file, comment: x.comment()}
	if key.name != "" {
		if err := checkName(key.name); err != nil {
			return fmt.Errorf("the index: %w", err)
		}
	}
	if len(x.Fields) == 0 || len(x.Fields) > maxIndexFields {
		return fmt.Errorf("the index has %d <fields>, and takes 1 to %d", len(x.Fields), maxIndexFields)
	}
	for _, f := range x.Fields {
		switch name := o.memberName(f.Name); {
		case name == "":
			return errors.New("a field of the index has no <name>")
		case key.has(name):
			return fmt.Errorf("the index has field %.80q twice", name)
		case f.Direction != "" && !f.Direction.is("ASC") && !f.Direction.is("DESC"):
			return fmt.Errorf("<sortDirection> of %.80q is %.40q, and must be ASC or DESC", name, f.Direction)
		default:
			key.fields = append(key.fields, indexField{name, f.Direction.is("DESC")})
		}
	}
	return o.addIndex(key)
}
