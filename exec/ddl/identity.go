package ddl

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/sql/pgerr"
)

// identityWhen reads the parser's letter for ALWAYS or BY DEFAULT.
func identityWhen(letter string) catalog.Identity {
	if letter == "a" {
		return catalog.IdentityAlways
	}
	return catalog.IdentityByDefault
}

func checkIdentityType(column *catalog.Column) error {
	if isInteger(column.Type) {
		return nil
	}
	return pgerr.New(pgerr.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")
}

func (d *draft) makeIdentity(column *catalog.Column, constraint *pg.Constraint) error {
	options, err := readOptionSet(constraint.Options)
	if err != nil {
		return err
	}
	if as := options["as"]; as != nil {
		return pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(as.Location)
	}
	if err := checkIdentityType(column); err != nil {
		return err
	}
	column.Identity = identityWhen(constraint.GeneratedWhen)
	return d.giveSequence(column, options)
}

// giveSequence creates a sequence that a column owns and takes its default from.
func (d *draft) giveSequence(column *catalog.Column, options optionSet) error {
	name, err := d.sequenceName(column, options["sequence_name"])
	if err != nil {
		return err
	}
	delete(options, "sequence_name")
	delete(options, "owned_by")
	sequence, err := d.newSequence(name, column.Type)
	if err != nil {
		return err
	}
	if sequence.Access, err = d.newAccess(catalog.SequenceClass, d.Owner, d.Schema); err != nil {
		return err
	}
	sequence.Sequence.OwnerTable, sequence.Sequence.OwnerColumn = d.OID, column.ID
	column.Default = nextValueText(sequence.OID)
	return sequence.saveSequence(options)
}

func (d *draft) sequenceName(column *catalog.Column, given *pg.DefElem) (name *pg.RangeVar, err error) {
	if given != nil {
		if name, err = dottedName(given.Arg.GetList().Items); err == nil && name.Schemaname == "" {
			name.Schemaname = d.Schema
		}
		return name, err
	}
	chosen, err := d.chooseName(d.Name, column.Name, "seq", func(name string) (bool, error) {
		err := d.claimTableName(d.Schema, name)
		return err == nil && name != d.Name && !hasIndexNamed(d.Table, name), exceptTaken(err)
	})
	return &pg.RangeVar{Schemaname: d.Schema, Relname: chosen, Location: -1}, err
}

func (d *draft) columnIs(code pgerr.Code, column *catalog.Column, what string) *pgerr.Error {
	return pgerr.New(code, `column "%s" of relation "%s" %s`, column.Name, d.Name, what)
}

func (d *draft) addIdentity(column *catalog.Column, cmd *pg.AlterTableCmd) error {
	switch {
	case !isInteger(column.Type):
		return checkIdentityType(column)
	case !column.NotNull:
		return d.columnIs(pgerr.ObjectNotInPrerequisiteState, column, "must be declared NOT NULL before identity can be added")
	case column.Identity != catalog.NoIdentity:
		return d.columnIs(pgerr.ObjectNotInPrerequisiteState, column, "is already an identity column")
	case column.Default != "" || column.Generated != "":
		return d.columnIs(pgerr.ObjectNotInPrerequisiteState, column, "already has a default value")
	default:
		return d.makeIdentity(column, cmd.Def.GetConstraint())
	}
}

func (d *draft) notIdentity(column *catalog.Column) *pgerr.Error {
	return d.columnIs(pgerr.ObjectNotInPrerequisiteState, column, "is not an identity column")
}

func (d *draft) setIdentity(column *catalog.Column, cmd *pg.AlterTableCmd) error {
	if column.Identity == catalog.NoIdentity {
		return d.notIdentity(column)
	}
	options, err := readOptionSet(cmd.Def.GetList().Items)
	if err != nil {
		return err
	}
	if when := options["generated"]; when != nil {
		column.Identity = identityWhen(string(when.Arg.GetInteger().GetIval()))
		delete(options, "generated")
	}
	return d.changeSequence(column.IdentitySequence(), options)
}

func (d *draft) dropIdentity(column *catalog.Column, cmd *pg.AlterTableCmd) error {
	switch sequence := column.IdentitySequence(); {
	case sequence != 0:
		column.Identity, column.Default = catalog.NoIdentity, ""
		return d.dropObjects([]object{relationObject(sequence)}, false, d)
	case cmd.MissingOk:
		d.skip(d.notIdentity(column), pgerr.SuccessfulCompletion)
		return nil
	default:
		return d.notIdentity(column)
	}
}

// retypeIdentity gives an identity column's sequence the column's new type.
func (d *draft) retypeIdentity(column *catalog.Column, name *pg.TypeName) error {
	if err := checkIdentityType(column); err != nil {
		return err
	}
	return d.changeSequence(column.IdentitySequence(), optionSet{"as": {Arg: &pg.Node{Node: &pg.Node_TypeName{TypeName: name}}}})
}
