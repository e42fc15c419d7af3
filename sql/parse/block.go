package parse

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/sql/pgerr"
)

// Block is the one form of DO that needs no PL/pgSQL. Migration tools write it where
// SQL has no IF NOT EXISTS:
//
//	BEGIN schema change; … [EXCEPTION WHEN condition [OR …] THEN NULL; …] END
type Block struct {
	Statements []Statement
	// Ignored has the errors that undo the block without failing it.
	Ignored []pgerr.Code
}

// blockConditions are the errors that say a change has been made before.
var blockConditions = map[string]pgerr.Code{
	"duplicate_object": pgerr.DuplicateObject, "undefined_object": pgerr.UndefinedObject,
	"duplicate_table": pgerr.DuplicateTable, "undefined_table": pgerr.UndefinedTable,
	"duplicate_column": pgerr.DuplicateColumn, "undefined_column": pgerr.UndefinedColumn,
	"duplicate_schema": pgerr.DuplicateSchema, "invalid_schema_name": pgerr.InvalidSchemaName,
	"unique_violation": pgerr.UniqueViolation,
}

func errProcedural() error {
	return pgerr.Unsupported("DO with procedural code").
		WithDetail("Cairn has no PL/pgSQL. A block can only hold CREATE, ALTER and DROP, and handlers such as WHEN duplicate_object THEN NULL.").
		WithHint("Send the statements from the client, with savepoints around those that may fail.")
}

// Do parses the body of a DO.
func Do(stmt *pg.DoStmt) (block Block, err error) {
	body, bodies := "", 0
	for _, node := range stmt.GetArgs() {
		switch option := node.GetDefElem(); {
		case option.GetDefname() == "as":
			body, bodies = option.GetArg().GetString_().GetSval(), bodies+1
		case option.GetArg().GetString_().GetSval() != "plpgsql":
			return block, errProcedural()
		}
	}
	r := blockReader{lexer: lexer{sql: body}}
	if r.advance(); bodies != 1 || !r.accept("begin") {
		return block, errProcedural()
	}
	start := r.start
	if !r.changes() {
		return block, errProcedural()
	}
	end := r.start
	if r.accept("exception") && !r.handlers(&block) || !r.accept("end") {
		return block, errProcedural()
	}
	if r.accept(";"); r.kind != endToken {
		return block, errProcedural()
	}
	block.Statements, err = Parse(body[start:end])
	return block, err
}

// blockReader stands on a token that is not a comment.
type blockReader struct {
	lexer
	kind tokenKind
}

func (r *blockReader) advance() {
	for r.kind = r.next(); r.kind == commentToken; {
		r.kind = r.next()
	}
}

func (r *blockReader) accept(token string) bool {
	found := strings.EqualFold(r.text(), token)
	if found {
		r.advance()
	}
	return found
}

// changes passes one schema change or more.
func (r *blockReader) changes() (found bool) {
	for r.accept("create") || r.accept("alter") || r.accept("drop") {
		for !r.accept(";") {
			if r.kind == endToken || r.kind == invalidToken {
				return false
			}
			r.advance()
		}
		found = true
	}
	return found
}

// handlers reads one handler or more.
func (r *blockReader) handlers(block *Block) (found bool) {
	for r.accept("when") {
		for more := true; more; more = r.accept("or") {
			code, known := blockConditions[strings.ToLower(r.text())]
			if !known {
				return false
			}
			block.Ignored = append(block.Ignored, code)
			r.advance()
		}
		if found = r.accept("then") && r.accept("null") && r.accept(";"); !found {
			break
		}
	}
	return found
}
