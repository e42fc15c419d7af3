package clients

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"cairn/compat/clients/cairntest"
)

func TestSuperusersHaveAReserve(t *testing.T) {
	login := logins{t, cairntest.Start(t, inMemory, func(c *cairntest.Config) { c.Engine.MaxConnections = 4 })}
	login.expect("", "postgres", cairntest.Password, "postgres").expect("", "CREATE USER ann PASSWORD 'a'")
	for _, code := range []string{"", "", "53300"} {
		login.expect(code, "ann", "a", "postgres")
	}
	login.expect("", "postgres", cairntest.Password, "postgres").expectValue("1", "SHOW superuser_reserved_connections")
	login.expect("53300", "postgres", cairntest.Password, "postgres")
}

func TestSilentConnectionsKeepNobodyOut(t *testing.T) {
	server := cairntest.Start(t, inMemory, func(c *cairntest.Config) { c.Wire.MaxLogins, c.Wire.LoginGrace = 2, time.Millisecond })
	oldest, newer := dialSocket(t, server), dialSocket(t, server)
	valueOf(t, dialScript(t, server.URL, ""), "SELECT 1")
	oldest.expect("ErrorResponse FATAL 53300 too many connections are waiting to log in", "closed")
	newer.write(startupPacket(3<<16, asPostgres))
	newer.expect("AuthenticationSASL")
}

func TestStalledClientsBlockNobody(t *testing.T) {
	server := cairntest.Start(t, inMemory, func(c *cairntest.Config) { c.Wire.StallTimeout = 100 * time.Millisecond })
	admin := schemaClient{t, dialScript(t, server.URL, "")}
	admin.expect("", "CREATE TABLE t (a int PRIMARY KEY); INSERT INTO t VALUES (0)")
	stall := func(sql, answer string) *rawClient {
		client := dialRaw(t, server)
		query, _ := (&pgproto3.Query{String: sql}).Encode(nil)
		client.write(query)
		client.expect(answer)
		return client
	}
	const endless = "SELECT repeat('x', 1000), g FROM t, generate_series(1, 1000000000) g"

	// These are in the way of a schema change, and of nothing less.
	reader, writer := stall(endless, "RowDescription"), stall("COPY t FROM STDIN", "CopyInResponse")
	bystander := stall("CREATE TEMP TABLE own (a int); COPY own FROM STDIN", "CommandComplete")
	admin.expect("", "INSERT INTO t VALUES (1); CREATE TABLE u (); SELECT pg_sleep(0.2)")
	admin.expect("", "VACUUM t")
	admin.expectValue("4", "SELECT count(*) FROM pg_stat_activity")
	admin.expect("", "ALTER TABLE t ADD b int")
	writer.expect("ErrorResponse FATAL 57014 terminating connection because its client has stalled", "closed")
	for kind := byte('D'); kind != 0; {
		kind, _ = reader.receive()
	}
	bystander.write([]byte("c\x00\x00\x00\x04"))
	bystander.expect("CopyInResponse", "CommandComplete COPY 0", "ReadyForQuery")

	// Half a message is a stall, and a pause between messages is not.
	holder := stall("BEGIN; UPDATE t SET b = 1", "CommandComplete")
	admin.expect("55P03", "SET lock_timeout = 200; UPDATE t SET b = 2")
	holder.write([]byte("Q\x00\x00\x00\x20COMM"))
	admin.expect("", "UPDATE t SET b = 2")

	stall(endless, "RowDescription")
	server.Stop()
}

func TestStalledClientsGiveUpMemory(t *testing.T) {
	server := cairntest.Start(t, inMemory, func(c *cairntest.Config) {
		c.Engine.MemoryBytes, c.Wire.StallTimeout = 16<<20, 100*time.Millisecond
	})
	query, _ := (&pgproto3.Query{String: "SELECT 1" + strings.Repeat(" ", 4<<20)}).Encode(nil)
	for range 2 {
		dialRaw(t, server).write(query[:3<<20])
	}
	for server.Engine().Memory().Stats().UsedBytes < 12<<20 {
		time.Sleep(time.Millisecond)
	}
	valueOf(t, dialScript(t, server.URL, ""), "SELECT 1"+strings.Repeat(" ", 2<<20))
}

func TestExpiredRoleKeepsItsSalt(t *testing.T) {
	login, admin := startLogins(t)
	admin.expect("", "CREATE USER ann PASSWORD 'a'")
	before, _ := login.server.Engine().Credentials("ann")
	admin.expect("", "ALTER ROLE ann NOLOGIN VALID UNTIL '2001-01-01'")
	if after, err := login.server.Engine().Credentials("ann"); err != nil || after.KeyFactors != before.KeyFactors {
		t.Errorf("%+v became %+v, %v", before.KeyFactors, after.KeyFactors, err)
	}
	login.expect("28P01", "ann", "a", "postgres")
}

func TestOthersSeeNoPassword(t *testing.T) {
	clients := schemaClients(t, 2)
	clients[0].expect("", "CREATE USER ann PASSWORD 'secret'")
	clients[1].expectValue("CREATE USER ann PASSWORD <hidden>", "SELECT query FROM pg_stat_activity WHERE pid <> pg_backend_pid()")
}

func TestMappingWithoutPasswordConnectsNowhere(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	_, port, _ := strings.Cut(listener.Addr().String(), ":")
	login, admin := startLogins(t)
	admin.expect("", `CREATE EXTENSION postgres_fdw; CREATE USER ann PASSWORD 'a'; CREATE SCHEMA ann AUTHORIZATION ann;
		CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '`+port+`'); GRANT USAGE ON FOREIGN SERVER s TO ann`)
	ann := login.expect("", "ann", "a", "postgres")
	ann.expect("", "CREATE USER MAPPING FOR ann SERVER s OPTIONS (user 'postgres'); CREATE FOREIGN TABLE f (a int) SERVER s; CREATE VIEW v AS TABLE f")
	for _, sql := range []string{"TABLE f", "EXPLAIN ANALYZE TABLE f", "IMPORT FOREIGN SCHEMA public FROM SERVER s INTO ann"} {
		ann.expect("2F003", sql)
	}
	admin.expect("2F003", "TABLE ann.v")
	_ = listener.SetDeadline(time.Now().Add(10 * time.Millisecond))
	if _, err := listener.Accept(); err == nil {
		t.Error("a connection was made")
	}
}
