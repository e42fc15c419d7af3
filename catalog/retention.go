package catalog

// Retention says which rows of a table expire. The zero value keeps them all.
type Retention struct {
	// Retain is an interval as it was declared, and RetainBy the id of the column whose age it bounds.
	Retain   string `json:"retain,omitzero"`
	RetainBy uint16 `json:"retain_by,omitzero"`
}

// RetentionReloptions returns the entries of pg_class.reloptions that Retention stands for.
func (t *Table) RetentionReloptions() []string {
	if t.Retain == "" {
		return nil
	}
	return []string{"retain=" + t.Retain, "retain_by=" + t.Columns[t.Position(t.RetainBy)].Name}
}

// OwnSchedule is that of the work on the table itself, apart from its indexes: the refresh
// of a materialized data model object, or the expiry of old rows. It is empty if there is none.
func (t *Table) OwnSchedule() Schedule {
	if t.Retain != "" {
		return Daily
	}
	return t.Refresh
}
