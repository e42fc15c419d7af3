package session

import (
	"slices"
	"strings"
	"unicode"

	pg "github.com/pganalyze/pg_query_go/v6"

	"cairn/exec/ddl"
	"cairn/sql/parse"
	"cairn/sql/pgerr"
)

// runUtility runs a statement that has no plan, and returns its tag.
func (s *Session) runUtility(p *portal) (tag string, err error) {
	stmt := p.compiled.utility
	switch node := stmt.Node.GetNode().(type) {
	case *pg.Node_TransactionStmt:
		return s.transactionStatement(node.TransactionStmt)
	case *pg.Node_VariableSetStmt:
		return s.setStatement(node.VariableSetStmt)
	case *pg.Node_VariableShowStmt:
		columns, err := s.show(node.VariableShowStmt)
		if err == nil {
			p.queueText(columns...)
		}
		return "SHOW", err
	case *pg.Node_DiscardStmt:
		return s.discard(node.DiscardStmt.GetTarget())
	case *pg.Node_LockStmt:
		return "LOCK TABLE", s.lockStatement(node.LockStmt)
	case *pg.Node_ConstraintsSetStmt:
		return "SET CONSTRAINTS", s.setConstraints(node.ConstraintsSetStmt)
	case *pg.Node_PrepareStmt:
		return "PREPARE", s.prepareStatement(stmt)
	case *pg.Node_CheckPointStmt:
		// Every commit is on disk already.
		return "CHECKPOINT", nil
	case *pg.Node_DeallocateStmt:
		return s.deallocate(node.DeallocateStmt.GetName())
	case *pg.Node_ClosePortalStmt:
		return s.closeCursor(node.ClosePortalStmt.GetPortalname())
	case *pg.Node_UnlistenStmt:
		// Pools send it when they reset a session, which cannot be listening.
		return "UNLISTEN", nil
	case *pg.Node_VacuumStmt:
		return s.vacuum(node.VacuumStmt)
	default:
		return s.changeSchema(stmt)
	}
}

func (s *Session) discard(target pg.DiscardMode) (tag string, err error) {
	tag = strings.Replace(target.String(), "_", " ", 1)
	if target != pg.DiscardMode_DISCARD_ALL {
		// No plan is ever stale, and there are no sequences or temporary tables.
		return tag, nil
	}
	if err := s.refuseInBlock(tag); err != nil {
		return "", err
	}
	s.settings.resetAll()
	s.closePortals()
	s.txn.UnlockAllAdvisory()
	clear(s.prepared)
	s.runners = runnerPool{}
	return tag, s.commit()
}

func (s *Session) ddlContext() ddl.Context {
	current, run := s.settings.current, s.newRun()
	run.MemoryBytes = current.maintenanceBytes
	return ddl.Context{
		Run: run, Store: s.conn, SearchPath: current.searchPath, Level: current.level, Notice: s.notify,
	}
}

func (s *Session) vacuum(stmt *pg.VacuumStmt) (tag string, err error) {
	if stmt.GetIsVacuumcmd() {
		if err := s.refuseInBlock("VACUUM"); err != nil {
			return "", err
		}
	}
	if err := s.beginQueries(); err != nil {
		return "", err
	}
	if !stmt.GetIsVacuumcmd() || slices.ContainsFunc(stmt.GetOptions(), func(o *pg.Node) bool { return o.GetDefElem().GetDefname() == "analyze" }) {
		s.engine.statistics.Forget()
	}
	if tag, err = ddl.Vacuum(s.ddlContext(), s.engine.db, stmt); err != nil || !stmt.GetIsVacuumcmd() {
		return tag, err
	}
	return tag, s.commit()
}

func (s *Session) changeSchema(stmt parse.Statement) (tag string, err error) {
	name := statementName(stmt.Node)
	if verb, _, _ := strings.Cut(name, " "); verb == "CREATE" || verb == "ALTER" || verb == "DROP" || verb == "TRUNCATE" {
		if err := s.refuseIfReadOnly(name); err != nil {
			return "", err
		}
	}
	if err := s.beginQueries(); err != nil {
		return "", err
	}
	s.txn.View().Release() // fixes the snapshot of a transaction that keeps one
	tag, handled, err := ddl.Run(s.ddlContext(), stmt)
	if !handled && err == nil {
		return "", pgerr.Unsupported("%s", name)
	}
	return tag, err
}

// sqlWords spells out, by the name of a node's type, the statements whose name
// is not the words of that.
var sqlWords = map[string]string{
	"AlterEnum": "ALTER TYPE", "AlterRoleSet": "ALTER ROLE", "AlterDatabaseSet": "ALTER DATABASE",
	"AlterSeq": "ALTER SEQUENCE", "CheckPoint": "CHECKPOINT", "CompositeType": "CREATE TYPE",
	"ConstraintsSet": "SET CONSTRAINTS", "Create": "CREATE TABLE", "CreateAm": "CREATE ACCESS METHOD",
	"CreateEnum": "CREATE TYPE", "CreateEventTrig": "CREATE EVENT TRIGGER", "CreateFdw": "CREATE FOREIGN DATA WRAPPER",
	"CreateForeignServer": "CREATE SERVER", "CreatePLang": "CREATE LANGUAGE", "CreateRange": "CREATE TYPE",
	"CreateSeq": "CREATE SEQUENCE", "CreateStats": "CREATE STATISTICS", "CreateTableSpace": "CREATE TABLESPACE",
	"CreateTrig": "CREATE TRIGGER", "Createdb": "CREATE DATABASE", "Dropdb": "DROP DATABASE",
	"DropTableSpace": "DROP TABLESPACE", "Index": "CREATE INDEX", "Lock": "LOCK TABLE",
	"RefreshMatView": "REFRESH MATERIALIZED VIEW", "Rule": "CREATE RULE", "SecLabel": "SECURITY LABEL",
	"Truncate": "TRUNCATE TABLE", "View": "CREATE VIEW", "AlterObjectSchema": "ALTER ... SET SCHEMA",
	"AlterOwner": "ALTER ... OWNER", "Grant": "GRANT or REVOKE", "GrantRole": "GRANT or REVOKE of a role",
}

// statementName names the kind of a statement for messages.
func statementName(node *pg.Node) string {
	switch stmt := node.GetNode().(type) {
	case *pg.Node_DropStmt:
		return "DROP " + objectName(stmt.DropStmt.GetRemoveType())
	case *pg.Node_DefineStmt:
		return "CREATE " + objectName(stmt.DefineStmt.GetKind())
	case *pg.Node_AlterTableStmt:
		return "ALTER " + objectName(stmt.AlterTableStmt.GetObjtype())
	case *pg.Node_RenameStmt:
		return "ALTER " + objectName(stmt.RenameStmt.GetRenameType())
	case *pg.Node_CreateTableAsStmt:
		if object := stmt.CreateTableAsStmt.GetObjtype(); object != pg.ObjectType_OBJECT_TABLE {
			return "CREATE " + objectName(object)
		}
	}
	message := node.ProtoReflect()
	kind := strings.TrimSuffix(string(message.WhichOneof(message.Descriptor().Oneofs().Get(0)).Message().Name()), "Stmt")
	if name, ok := sqlWords[kind]; ok {
		return name
	}
	var name strings.Builder
	for i, letter := range kind {
		if i > 0 && unicode.IsUpper(letter) && unicode.IsLower(rune(kind[i-1])) {
			name.WriteByte(' ')
		}
		name.WriteRune(unicode.ToUpper(letter))
	}
	return name.String()
}

func objectName(object pg.ObjectType) string {
	switch object {
	case pg.ObjectType_OBJECT_MATVIEW:
		return "MATERIALIZED VIEW"
	case pg.ObjectType_OBJECT_COLUMN, pg.ObjectType_OBJECT_TABCONSTRAINT:
		return "TABLE"
	default:
		return strings.ReplaceAll(strings.TrimPrefix(object.String(), "OBJECT_"), "_", " ")
	}
}
