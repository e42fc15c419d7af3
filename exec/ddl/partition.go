package ddl

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/catalog"
	"cairn/compat/cql"
	"cairn/sql/pgerr"
)

// setPartition makes so many fields of the key the partition key.
func (d *draft) setPartition(fields int) error {
	if fields == 1 {
		fields = 0
	}
	if d.wasDeployed() && fields != d.PartitionFields {
		return keyIsFixed(d.old, "change the partition key")
	}
	d.PartitionFields = fields
	return nil
}

// settlePartition follows a change of the key. An index that no longer starts with the
// partition key becomes a global one.
func (d *draft) settlePartition() {
	if d.PartitionFields < 2 || d.PartitionFields > len(d.Key) {
		d.PartitionFields = 0
	}
	for i, index := range d.Indexes {
		d.Indexes[i].Local = index.Local && startsWithPartitionKey(d.Table, index)
	}
}

// orderClustering applies WITH CLUSTERING ORDER BY, if the statement has it.
func (d *draft) orderClustering() error {
	order := d.stmt.Clustering
	if order == nil {
		return nil
	}
	if len(d.Key) == 0 {
		return pgerr.New(pgerr.InvalidTableDefinition, `cannot give "%s" a clustering order without a key`, d.Name).
			WithDetail("CLUSTERING ORDER BY orders the columns of the key that follow the partition key.").
			WithHint("Declare a PRIMARY KEY that is not DEFERRABLE.").At(order.Location)
	}
	clustering := d.Key[len(d.PartitionKey()):]
	for _, field := range order.Fields {
		position, found := d.ColumnNamed(field.Name)
		if !found {
			return pgerr.New(pgerr.UndefinedColumn, `column "%s" named in clustering order does not exist`, field.Name).At(field.Location)
		}
		at := slices.IndexFunc(clustering, func(other catalog.KeyField) bool { return other.Column == position })
		if at < 0 || clustering[at].Desc && !field.Desc {
			return pgerr.New(pgerr.InvalidTableDefinition, `clustering order of column "%s" does not fit the key of "%s"`, field.Name, d.Name).
				WithDetail("The key is (%s), and its partition key is (%s).", d.KeyText(), partitionText(d.Table)).
				WithHint("List only columns that follow the partition key, once each and in the key's order and directions.").At(field.Location)
		}
		clustering[at].Desc, clustering = field.Desc, clustering[at+1:]
	}
	return nil
}

// readScope makes an index local if its columns or its option "scope" say so, and returns
// the other options.
func (d *draft) readScope(index *catalog.Index, options []*pg.Node) (rest []*pg.Node, err error) {
	for _, node := range options {
		option := node.GetDefElem()
		if option.Defname != "scope" || option.Defnamespace != "" {
			rest = append(rest, node)
			continue
		}
		scope := strings.ToLower(optionText(option))
		if index.Local = scope == "local"; !index.Local && scope != "global" {
			return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid value for enum option "scope": %s`, optionText(option)).
				WithDetail(`Valid values are "global" and "local".`).WithHint("Write scope = 'local', or leave it out.")
		}
	}
	fits := startsWithPartitionKey(d.Table, *index)
	if written := d.stmt.LocalIndex; written != nil {
		fits = fits && len(written.Fields) == len(d.PartitionKey())
		// To PostgreSQL one column in parentheses is an expression, and it may stay one.
		index.Local = index.Local || fits || len(written.Fields) > 1
	}
	if index.Local && !fits {
		return nil, notLocal(d.Table).At(cmp.Or(d.stmt.LocalIndex, &cql.Key{Location: -1}).Location)
	}
	return rest, nil
}

func startsWithPartitionKey(table *catalog.Table, index catalog.Index) bool {
	partition := table.PartitionKey()
	return len(partition) > 0 && len(index.Fields) > len(partition) && slices.EqualFunc(partition, index.Fields[:len(partition)],
		func(key catalog.KeyField, field catalog.IndexField) bool { return key.Column == field.Column })
}

func notLocal(table *catalog.Table) *pgerr.Error {
	err := pgerr.New(pgerr.InvalidTableDefinition, `a local index on "%s" must start with its partition key`, table.Name)
	if !table.HasDeclaredKey() {
		return err.WithDetail("It has no key, and so no partition key.").WithHint("Give it a PRIMARY KEY, or create a global index.")
	}
	return err.WithDetail("The partition key is (%s), and at least one more field must follow it.", partitionText(table)).
		WithHint("Write ((%s), ...), or leave out the inner parentheses for a global index.", partitionText(table))
}

func partitionText(table *catalog.Table) string {
	return (&catalog.Table{Columns: table.Columns, Key: ascending(table.PartitionKey())}).KeyText()
}
