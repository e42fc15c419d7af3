package store

import (
	"errors"
	"reflect"
	"strconv"
	"testing"

	"cairn/catalog"
	"cairn/sql/types"
	"cairn/storage/txn"
)

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withStore runs work on the store in dir, and closes it.
func withStore(t *testing.T, dir string, verifier func() (string, error), work func(*Store)) {
	db := must[*txn.DB](t)(txn.Open(dir, txn.Options{}))
	defer func() { check(t, db.Close()) }()
	work(must[*Store](t)(Open(db, verifier)))
}

func firstStart() (string, error) { return "secret", nil }
func laterStart() (string, error) { return "", errors.New("asked for a password again") }

func sampleTable(oid uint32, name string) *catalog.Table {
	price := types.Numeric.WithMod(5<<16 | 2 + 4)
	return &catalog.Table{
		OID: oid, Schema: catalog.PublicSchema, Name: name, Kind: catalog.BigObject, Status: catalog.Deployed,
		Columns: []catalog.Column{
			{ID: 1, Name: "K__c", Type: types.Text, NotNull: true, Default: "'<\"é\">'"},
			{ID: 3, Name: "v", Type: price, Missing: types.ConstantOf(price, types.Decimal{Coef: 150, Scale: 2})},
		},
		LastColumnID: 3, Key: []catalog.KeyField{{Desc: true}}, KeyConstraint: name + "_pkey",
		Checks: []catalog.Check{{Name: "positive", Expr: "v > 0", NotValid: true}},
	}
}

func catalogOf(t *testing.T, s *Store, tx *txn.Txn) *catalog.Catalog {
	return must[*catalog.Catalog](t)(s.Edit(t.Context(), tx).Catalog())
}

func TestRestart(t *testing.T) {
	dir := t.TempDir()
	var stored *catalog.Table
	var lastOID uint32
	withStore(t, dir, firstStart, func(s *Store) {
		stored = sampleTable(must[uint32](t)(s.NewOID()), "Log__b")
		tx := s.db.Begin()
		check(t, s.Edit(t.Context(), tx).Replace(nil, stored))
		check(t, tx.Commit())
		for range oidsPerReservation {
			lastOID = must[uint32](t)(s.NewOID())
		}
	})
	withStore(t, dir, laterStart, func(s *Store) {
		if loaded, _ := catalogOf(t, s, s.db.Begin()).Lookup(nil, "public", "LOG__B"); !reflect.DeepEqual(loaded, stored) {
			t.Errorf("loaded %+v, stored %+v", loaded, stored)
		}
		if oid := must[uint32](t)(s.NewOID()); stored.OID != firstUserOID || oid <= lastOID {
			t.Errorf("OIDs began at %d, reached %d, and went on at %d", stored.OID, lastOID, oid)
		}
		if verifier, _, err := s.PasswordVerifier(FirstRole); verifier != "secret" {
			t.Errorf("verifier %q, %v", verifier, err)
		}
		if !must[bool](t)(s.HasDatabase(FirstDatabase)) || must[bool](t)(s.HasDatabase("post")) {
			t.Error("the databases are wrong")
		}
	})
}

func TestReloadKeepsWhatDidNotChange(t *testing.T) {
	withStore(t, t.TempDir(), firstStart, func(s *Store) {
		writer, reader := s.db.Begin(), s.db.Begin()
		editor := s.Edit(t.Context(), writer)
		check(t, editor.Replace(nil, sampleTable(firstUserOID, "a")))
		check(t, writer.Commit())
		committed := catalogOf(t, s, reader)

		var previous *catalog.Table
		for i := range 20 * cachedVersions {
			next := sampleTable(firstUserOID+1, "b"+strconv.Itoa(i))
			check(t, editor.Replace(previous, next))
			previous = next
			if own := catalogOf(t, s, writer).Tables(); len(own) != 2 || own[0] != committed.Tables()[0] || own[1].Name != next.Name {
				t.Fatalf("the writer sees %+v", own)
			}
			if catalogOf(t, s, reader) != committed {
				t.Fatal("a change that is not committed gave another session a new catalog")
			}
		}
		if held := len(s.catalogs.decoded); held > 4*cachedVersions {
			t.Errorf("%d descriptors are held", held)
		}

		own := catalogOf(t, s, writer)
		check(t, writer.Commit())
		check(t, s.db.Vacuum(t.Context(), uint32(relations)))
		if catalogOf(t, s, reader) != own {
			t.Error("committing and packing gave the same tables a new catalog")
		}
	})
}
