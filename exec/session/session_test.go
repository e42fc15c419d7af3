package session

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cairn/sql/pgerr"
	"cairn/sql/plan"
	"cairn/sql/types"
)

// lastValue is a client that keeps the first column of the last row, as text.
type lastValue struct {
	Client
	text   []byte
	panics bool
	// notices has the messages of those that came.
	notices []string
}

func (*lastValue) Columns([]plan.Result, Formats) {}
func (*lastValue) Complete(Tag)                   {}

func (c *lastValue) Notice(notice *pgerr.Error) { c.notices = append(c.notices, notice.Message) }

func (c *lastValue) Rows(rows Rows) error {
	if c.panics {
		panic("a fault")
	}
	c.text = rows.Results[0].Type.AppendText(rows.Env, c.text[:0], rows.Batch.Columns[0], rows.End-1)
	return nil
}

type testSession struct {
	*Session
	t      testing.TB
	client *lastValue
}

func openEngine(t testing.TB) *Engine {
	engine, err := Open("data", Options{FS: vfs.NewMem(), Password: "test"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := engine.Close(); err != nil {
			t.Error(err)
		}
	})
	return engine
}

func connect(t testing.TB, engine *Engine) testSession {
	client := &lastValue{}
	s, err := engine.Connect(context.Background(), Login{User: "postgres", Database: "postgres"}, client)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return testSession{s, t, client}
}

func (s testSession) must(err error) {
	if err != nil {
		s.t.Helper()
		s.t.Fatal(err)
	}
}

func (s testSession) expect(sql, want string) {
	s.t.Helper()
	if s.must(s.Query(sql)); string(s.client.text) != want {
		s.t.Fatalf("%.100s gave %s, want %s", sql, s.client.text, want)
	}
}

func TestPanicFailsOnlyItsStatement(t *testing.T) {
	engine := openEngine(t)
	s, other := connect(t, engine), connect(t, engine)
	s.must(s.Query("CREATE TABLE t (id int PRIMARY KEY); COMMIT; BEGIN; INSERT INTO t VALUES (1)"))
	s.client.panics = true
	if err := s.Query("SELECT count(*) FROM t"); err == nil || pgerr.From(err).Code != pgerr.InternalError || s.Status() != 'E' {
		t.Fatalf("got %v in state %c", err, s.Status())
	}
	s.client.panics = false
	// The row's lock is free before the client ends the failed transaction.
	other.expect("INSERT INTO t VALUES (1) RETURNING id", "1")
	s.must(s.Query("ROLLBACK"))
	s.expect("SELECT count(*) FROM t", "1")
}

func TestSessionsSharePlansAcrossLiterals(t *testing.T) {
	engine := openEngine(t)
	a, b := connect(t, engine), connect(t, engine)
	a.must(a.Query("CREATE TABLE t (id int PRIMARY KEY, name text)"))
	for i := range 50 {
		s := []testSession{a, b}[i%2]
		s.must(s.Query(fmt.Sprintf("INSERT INTO t VALUES (%d, 'name %d')", i, i)))
		s.expect(fmt.Sprintf("SELECT name FROM t WHERE id = %d", i), fmt.Sprint("name ", i))
		s.must(s.Prepare("", fmt.Sprintf("SELECT id + %d FROM t WHERE id = $1", i), nil))
		s.must(s.Bind(Binding{Params: [][]byte{[]byte("0")}}))
		s.must(s.Execute("", 0))
		if s.must(s.Sync()); string(s.client.text) != strconv.Itoa(i) {
			t.Fatalf("the prepared statement gave %s for %d", s.client.text, i)
		}
	}
	if engine.plans.plans != 3 {
		t.Errorf("three shapes made %d plans", engine.plans.plans)
	}
}

func TestCacheAndRunnersAreBounded(t *testing.T) {
	engine := openEngine(t)
	s, cache := connect(t, engine), &engine.plans
	for i := range 2 * maxVariants {
		s.expect(fmt.Sprintf("SELECT length(repeat('x', 99)::varchar(%d))", i+1), strconv.Itoa(i+1))
	}
	if cache.plans != maxVariants {
		t.Errorf("one shape has %d plans", cache.plans)
	}
	for i := range 2 * trustingPlans {
		s.expect(fmt.Sprintf("SELECT 1 AS once%d", i), "1")
	}
	if cache.plans != trustingPlans {
		t.Errorf("statements that came once left %d plans", cache.plans)
	}
	for i := range 2 * (maxCachedPlans + 100) {
		s.expect(fmt.Sprintf("SELECT 1 AS name%d", i/2), "1")
	}
	if cache.plans > maxCachedPlans || len(s.runners.idle) > maxIdleRunners {
		t.Errorf("%d plans and %d runners", cache.plans, len(s.runners.idle))
	}
	for i := range 40 {
		s.expect("SELECT 2"+strings.Repeat(" ", maxPlanBytes/planBytesPerKeyByte/2+i/2), "2")
	}
	if cache.bytes > maxCacheBytes || s.runners.bytes > s.idleBytes() {
		t.Errorf("%d bytes of plans and %d of runners", cache.bytes, s.runners.bytes)
	}
	for i := range 2 * maxCachedCatalogs {
		s.must(s.Query(fmt.Sprintf("CREATE TABLE t%d (id int)", i)))
		s.expect("SELECT 3", "3")
	}
	if cache.plans != maxCachedCatalogs {
		t.Errorf("%d plans outlived their schemas", cache.plans)
	}
}

func TestPasswordVerifier(t *testing.T) {
	for _, password := range []string{"plain", "Ⅸ", "bell\a"} {
		verifier, err := newVerifier(password)
		if err != nil {
			t.Fatal(err)
		}
		if keys, err := parseVerifier(verifier); err != nil || len(keys.StoredKey) != 32 || len(keys.ServerKey) != 32 {
			t.Errorf("%q: %v", password, err)
		}
		if _, err := parseVerifier(verifier[:len(verifier)-1]); err == nil {
			t.Errorf("a cut verifier of %q was taken", password)
		}
	}
}

// FuzzSettings checks that what SHOW gives can be set again, to the same effect.
func FuzzSettings(f *testing.F) {
	for i := range settingList {
		for _, value := range []string{"on", "1.5MB", "0x10 s", `a, "b""c"`, "-7", "iso, dmy"} {
			f.Add(uint8(i), value)
		}
	}
	s := connect(f, openEngine(f))
	f.Fuzz(func(t *testing.T, index uint8, value string) {
		defer s.Fail()
		name := settingList[int(index)%len(settingList)].name
		if types.CheckText(value) != nil || name == "application_name" {
			return // escaping makes a name longer than it may be set to
		}
		shown, err := s.SetSetting(name, value, false)
		if err != nil {
			return
		}
		if again, err := s.SetSetting(name, shown, false); err != nil || again != shown || s.settings.current.env.Zone == nil {
			t.Errorf("%s = %q shows %q, and then %q, %v", name, value, shown, again, err)
		}
	})
}

const latestChange = "SELECT * FROM history__b WHERE account = '00' || %s ORDER BY account DESC, at DESC LIMIT 1"

// oneRowRequests returns ways to ask for the newest row of an account.
func oneRowRequests(t testing.TB) map[string]func() {
	s := connect(t, openEngine(t))
	s.must(s.Query("CREATE TABLE history__b (account varchar(18), at int8, note text, PRIMARY KEY (account, at))"))
	s.must(s.Query("INSERT INTO history__b SELECT '00' || g / 100, g, 'note' FROM generate_series(1, 20000) g"))
	s.must(s.Query("ALTER TABLE history__b ADD email text; UPDATE history__b SET email = 'u' || at % 4000 ALLOW FILTERING"))
	s.must(s.Query("CREATE INDEX ON history__b (email)"))
	s.must(s.Query("VACUUM"))
	withLiteral, withParam := fmt.Sprintf(latestChange, "42"), fmt.Sprintf(latestChange, "$1")
	s.must(s.Prepare("latest", withParam, nil))
	params := [][]byte{[]byte("42")}
	run := func(statement string) {
		s.must(s.Bind(Binding{Statement: statement, Params: params}))
		s.must(s.Execute("", 0))
		s.must(s.Sync())
	}
	return map[string]func(){
		"simple":   func() { s.must(s.Query(withLiteral)) },
		"indexed":  func() { s.must(s.Query("SELECT * FROM history__b WHERE email = 'u' || 42")) },
		"prepared": func() { run("latest") },
		"unnamed":  func() { s.must(s.Prepare("", withParam, nil)); run("") },
	}
}

func TestCachedQueryAllocatesLittle(t *testing.T) {
	for name, request := range oneRowRequests(t) {
		if allocations := testing.AllocsPerRun(100, request); allocations > 8 {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
}

func BenchmarkCachedQuery(b *testing.B) {
	for name, request := range oneRowRequests(b) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				request()
			}
		})
	}
}

func BenchmarkSmallTransaction(b *testing.B) {
	s := connect(b, openEngine(b))
	s.must(s.Query(`CREATE TABLE account (id int PRIMARY KEY, balance int); CREATE TABLE branch (id int PRIMARY KEY, balance int);
		CREATE TABLE history (account int, delta int, at timestamp);
		INSERT INTO account SELECT g, 0 FROM generate_series(0, 99999) g; INSERT INTO branch SELECT g, 0 FROM generate_series(0, 9) g`))
	var scripts [1000][]string
	for i := range scripts {
		scripts[i] = strings.Split(fmt.Sprintf(`BEGIN; UPDATE account SET balance = balance + 5 WHERE id = %[1]d;
			SELECT balance FROM account WHERE id = %[1]d; UPDATE branch SET balance = balance + 5 WHERE id = %[2]d;
			INSERT INTO history VALUES (%[1]d, 5, now()); COMMIT`, i*97, i%10), ";")
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		for _, sql := range scripts[i%len(scripts)] {
			s.must(s.Query(sql))
		}
	}
}
