package bind

import (
	"cairn/catalog"
	"cairn/sql/builtin"
	"cairn/sql/pgerr"
	"cairn/sql/plan"
)

// A plan is made for one role and one catalog, which has the roles and the grants. So
// privileges are checked here, once, and a cached plan checks nothing. The first that is
// lacking becomes Statement.Denied, since a statement may be prepared without it.

// denial is what reading a field costs a role that may not.
type denial struct {
	on *catalog.Table
	// into is usually the statement's Denied.
	into **pgerr.Error
}

func (d *denial) raise() {
	if *d.into == nil {
		*d.into = d.on.Denied()
	}
}

func (b *binder) denial(table *catalog.Table) *denial { return &denial{table, &b.stmt.Denied} }

// require notes a denial unless some privileges on a table include the one wanted.
func (b *binder) require(table *catalog.Table, held, wanted catalog.Privileges) {
	if held&wanted == 0 {
		b.denial(table).raise()
	}
}

// requireToRead checks a table in FROM, whatever is read of it.
func (b *binder) requireToRead(table *catalog.Table, name string) {
	held := b.actor.OnAnyColumn(table)
	if b.require(table, held, catalog.MaySelect); b.level.lockFor(name) != nil {
		b.require(table, held, catalog.MayUpdate)
	}
	if table.Keyed != nil && !b.actor.IsSuperuser() {
		b.requireToFollow(table)
	}
}

// requireToFollow checks that a keyed view's owner may still read its table. As a plain
// view does, it shows the rows as they are now.
func (b *binder) requireToFollow(view *catalog.Table) {
	owner := b.env.Catalog.As(view.Owner)
	base, _ := b.env.Catalog.ByOID(view.Keyed.Base)
	b.require(base, owner.OnAnyColumn(base), catalog.MaySelect)
	for _, pin := range view.View.Pins {
		for _, column := range pin.Columns {
			if pin.OID == base.OID && column.Used {
				position := base.Position(column.ID)
				if b.require(base, owner.OnColumn(base, position), catalog.MaySelect); needsMask(owner, base, position) {
					b.denial(base).raise()
				}
			}
		}
	}
}

// guard marks the fields of a table's relation that the actor may not read. Every
// reference to a field passes through its read method.
func (b *binder) guard(r *relation, table *catalog.Table) {
	if b.actor.OnTable(table)&catalog.MaySelect != 0 {
		return
	}
	b.spend(len(r.fields) * len(table.Columns))
	for i := range r.fields {
		if f := &r.fields[i]; b.actor.OnColumn(table, table.Position(f.id))&catalog.MaySelect == 0 {
			f.denial = b.denial(table)
		}
	}
}

// actorOf returns whose privileges a view's query has. That stays nobody's where nothing
// is being checked.
func (b *binder) actorOf(view *catalog.Table) *catalog.Actor {
	switch {
	case b.actor == nil:
		return nil
	case view.SecurityInvoker:
		return b.env.Actor
	default:
		return b.env.Catalog.As(view.Owner)
	}
}

// checkSchema fails for a name whose schema the role may not use. Stored text names
// objects by OID, and so needs no schema.
func (b *binder) checkSchema(schema string, location int32) {
	if schema != "" && !b.stored && b.env.Actor.OnSchema(schema)&catalog.MayUse == 0 {
		panic(catalog.Denied("schema", schema).At(location))
	}
}

// layer is a table or a view that a write passes through, and the role that it does so as.
type layer struct {
	table  *catalog.Table
	actor  *catalog.Actor
	fields []field
}

// addLayer guards a relation of rowsOf, and notes what a write needs privileges on.
func (b *binder) addLayer(r *relation, table *catalog.Table, below []layer) {
	for position := range r.fields {
		if needsMask(b.actor, table, position) {
			r.fields[position].denial = b.denial(table)
		}
	}
	if b.guard(r, table); !b.actor.IsSuperuser() {
		below = append([]layer{{table, b.actor, r.fields}}, below...)
	}
	r.layers = below
}

// deferDenials lets a view that is written through read any field of its table. The result
// notes whether its role may, which matters only if the view is read too.
func deferDenials(base *relation) *denial {
	deferred := &denial{into: new(*pgerr.Error)}
	for i := range base.fields {
		if f := &base.fields[i]; f.denial != nil {
			deferred.on, f.denial = f.denial.on, deferred
		}
	}
	return deferred
}

// passOn gives the fields of such a view the denial that its query has met, if any.
func (b *binder) passOn(deferred *denial, view *relation) {
	for i := 0; i < len(view.fields) && *deferred.into != nil; i++ {
		view.fields[i].denial = b.denial(deferred.on)
	}
}

// require checks a privilege on any column, or on the whole if columns cannot have it.
func (d *destination) require(wanted catalog.Privileges) {
	for _, l := range d.row.layers {
		d.binder.require(l.table, l.actor.OnAnyColumn(l.table), wanted)
	}
}

// requireOn checks a privilege on the column of the table at a position, and on each
// view's column that shows it.
func (d *destination) requireOn(position int, wanted catalog.Privileges) {
	for _, l := range d.row.layers {
		held := l.actor.OnTable(l.table)
		for i := 0; i < len(l.fields) && held&wanted == 0; i++ {
			if f := &l.fields[i]; f.value == plan.Expr(d.target.Row[position]) {
				held |= l.actor.OnColumn(l.table, l.table.Position(f.id))
			}
		}
		d.binder.require(l.table, held, wanted)
	}
}

// give is for a column that the statement gives a value.
func (d *destination) give(position int, v verb) int {
	if d.requireOn(position, v.privilege); d.target.Given != nil {
		d.target.Given[position] = true
	}
	return position
}

// requireToReplace checks a write that replaces whole rows, and so clears the columns that it
// leaves out. A view's owner answers for those that the view hides.
func (d *destination) requireToReplace() {
	for _, l := range d.row.layers {
		for position, column := range l.table.Columns {
			if column.Generated == "" && !column.Hidden {
				d.binder.require(l.table, l.actor.OnColumn(l.table, position), catalog.MayInsert)
			}
		}
	}
}

// requireArbiter checks the columns of the constraint that ON CONFLICT names.
func (d *destination) requireArbiter(constraint string) {
	table := d.target.Table
	if i := table.IndexNamed(constraint); i >= 0 {
		for _, field := range table.Indexes[i].Fields {
			d.requireOn(field.Column, catalog.MaySelect)
		}
		return
	}
	for _, field := range table.Key {
		d.requireOn(field.Column, catalog.MaySelect)
	}
}

// asIdentity makes the default of an identity column draw from its sequence unchecked.
func asIdentity(value plan.Expr) plan.Expr {
	return plan.RewriteExpr(value, func(e plan.Expr) plan.Expr {
		call, ok := e.(*plan.Call)
		if !ok || call.Func.Name != builtin.NextIdentity.Name {
			return nil
		}
		unchecked := *call
		unchecked.Func = builtin.NextIdentity
		return &unchecked
	})
}
